/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#if !defined(EVTRACE_THREAD_HPP_)
#define EVTRACE_THREAD_HPP_

#include "Bridge.hpp"
#include "VMAccess.hpp"

/* What the tracer keeps for a platform thread. Virtual threads use that of their carrier, which they
 * cannot leave while they hold a monitor or are blocked on one. All zero is its first state.
 */
struct EvtraceThread
{
	J9VMThread *vmThread;
	evtrace::Recorder *recorder;
	/* The recorder was made before the thread had its Thread object, and so its id. */
	bool isNameless;

	/* Monitors.cpp */
	J9ObjectMonitor *volatile blockedOn;
	bool spinPaused;
	bool spinResumed;
	bool frameless;
	UDATA *unwindingTo;

	/* Sleepers.cpp. Until it is notified, the thread is linked into its monitor's list. */
	J9ObjectMonitor *sleepsOn;
	EvtraceThread *linkNext;
	EvtraceThread *linkPrevious;
	U_32 notifiedWait;

	/* ClassInitialization.cpp */
	U_32 classWait;

	/* Sampler.cpp. The time is that of the first unanswered request, or zero. */
	volatile U_64 wantedAsOwnerSince;
	volatile U_32 methodTicks;

	/* Allocations.cpp */
	struct Countdown {
		bool isDrawn;
		/* The bytes that may be allocated before the next sample, counted from `from` in the TLH if that is set. */
		UDATA left;
		U_8 *from;
		/* The TLH's top before and after it was lowered, if it was. */
		U_8 *oldTop;
		U_8 *newTop;
	} countdowns[2];
	UDATA currentCountdown;
	UDATA allocationDepth;

	/* Compilations.cpp */
	U_64 compilingSince;
};

namespace evtrace {

Recorder &createRecorder(J9VMThread *currentThread);

inline Recorder &
recorder(J9VMThread *currentThread)
{
	EvtraceThread *state = currentThread->evtraceThread;
	return ((NULL == state->recorder) || state->isNameless) ? createRecorder(currentThread) : *state->recorder;
}

/* Gives the current thread VM access for a scope, from whatever state it is in. */
class InVM
{
	J9VMThread *const _thread;
	const bool _wasInNative;
	const bool _hadAccess;

public:
	explicit InVM(J9VMThread *currentThread)
		: _thread(currentThread)
		, _wasInNative(0 != currentThread->inNative)
		, _hadAccess(J9_ARE_ANY_BITS_SET(currentThread->publicFlags, J9_PUBLIC_FLAGS_VM_ACCESS))
	{
		if (_wasInNative) {
			VM_VMAccess::inlineEnterVMFromJNI(_thread);
		} else if (!_hadAccess) {
			internalAcquireVMAccess(_thread);
		}
	}

	~InVM()
	{
		if (_wasInNative) {
			VM_VMAccess::inlineExitVMToJNI(_thread);
		} else if (!_hadAccess) {
			internalReleaseVMAccess(_thread);
		}
	}
};

/* The thread that verifies or initialises a class, or null. */
inline J9VMThread *initializerOf(J9Class *clazz) { return (J9VMThread *)(clazz->initializeStatus & ~(UDATA)J9ClassInitStatusMask); }

/* The caller has exclusive VM access or vmThreadListMutex. */
template <typename Visit>
void
forEachThread(Visit visit)
{
	J9VMThread *thread = javaVM->mainThread;
	while (NULL != thread) {
		visit(thread);
		thread = (thread->linkNext == javaVM->mainThread) ? NULL : thread->linkNext;
	}
}

} /* namespace evtrace */

#endif /* !defined(EVTRACE_THREAD_HPP_) */
