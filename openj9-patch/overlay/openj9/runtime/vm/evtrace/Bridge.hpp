/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The declarations that cxx generates for the Rust runtime, and views of the words that it shares. */

#if !defined(EVTRACE_BRIDGE_HPP_)
#define EVTRACE_BRIDGE_HPP_

#include <string.h>

#include "bridge/evtrace_bridge.h"
#include "evtrace.h"
#include "j9protos.h"
#include "rommeth.h"
#include "vm_api.h"

/* The runtime's state for one contended lock. */
struct EvtraceLock
{
	typedef evtrace::LockLayout Layout;

	volatile U_32 word;
	U_32 handle;
	volatile U_64 acquiredAt;

	/* Null for the handle zero. */
	static EvtraceLock *fromHandle(U_32 handle) { return (0 == handle) ? NULL : (EvtraceLock *)(evtrace::lock_states_address() + handle * (size_t)Layout::StateBytes); }

	bool isArmed() const { return 0 != (word & (U_32)Layout::Armed); }
	bool wantsProbe() const { return (U_32)Layout::Resting == (word & ((U_32)Layout::Armed | (U_32)Layout::Resting)); }
	bool wantsAcquisition() const { return isArmed() && (0 == acquiredAt); }
};

static_assert(offsetof(EvtraceLock, handle) == (size_t)evtrace::LockLayout::HandleOffset, "the runtime has it elsewhere");
static_assert(offsetof(EvtraceLock, acquiredAt) == (size_t)evtrace::LockLayout::AcquiredAtOffset, "the runtime has it elsewhere");

namespace evtrace {

/* There is one VM in a process. These are set only with the flag on. */
extern J9JavaVM *javaVM;
extern const volatile U_32 *mode;
extern const volatile U_32 *parksWanted;

inline bool recordsLocks() { return 0 != (*mode & (U_32)ModeBit::Locks); }
inline bool recordsAllocations() { return 0 != (*mode & (U_32)ModeBit::Alloc); }
inline bool recordsCompilations() { return 0 != (*mode & (U_32)ModeBit::Compiler); }
inline bool wantsParks() { return 0 != *parksWanted; }

/* The runtime's clock. */
inline U_64
now()
{
	PORT_ACCESS_FROM_JAVAVM(javaVM);
	return j9time_nano_time();
}

inline Bytes bytesOf(const char *text, size_t length) { return Bytes((const U_8 *)text, length); }
inline Bytes bytesOf(const char *text) { return (NULL == text) ? Bytes() : bytesOf(text, strlen(text)); }
inline Bytes bytesOf(const J9UTF8 *text) { return (NULL == text) ? Bytes() : Bytes(J9UTF8_DATA(text), J9UTF8_LENGTH(text)); }

/* Room for a line or two that the runtime has for the user. */
class Text
{
	U_8 _bytes[8192];

public:
	rust::Slice<U_8> room() { return rust::Slice<U_8>(_bytes, sizeof(_bytes) - 1); }

	const char *
	of(const Reply &reply)
	{
		_bytes[reply.length] = 0;
		return (const char *)_bytes;
	}
};

/* Calls a function with the data of each such event. */
template <typename Event, void (*handle)(Event *)>
bool
listen(J9HookInterface **hooks, UDATA event)
{
	struct Adapter {
		static void call(J9HookInterface **, UDATA, void *data, void *) { handle((Event *)data); }
	};
	return 0 == (*hooks)->J9HookRegisterWithCallSite(hooks, event, Adapter::call, OMR_GET_CALLSITE(), NULL);
}

} /* namespace evtrace */

#endif /* !defined(EVTRACE_BRIDGE_HPP_) */
