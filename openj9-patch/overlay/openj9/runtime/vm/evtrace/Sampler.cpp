/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The ticker's thread, and the samples that it asks of running methods and of owners. Each thread walks
 * its own stack, at its next check for asynchronous events.
 */

#include <algorithm>

#include "Sources.hpp"
#include "Subject.hpp"
#include "Thread.hpp"
#include "util_api.h"

namespace evtrace {

static IDATA requestKey = -1;

static void
answerRequest(J9VMThread *currentThread, IDATA, void *)
{
	EvtraceThread *state = currentThread->evtraceThread;
	const U_64 asOwner = __atomic_exchange_n(&state->wantedAsOwnerSince, 0, __ATOMIC_ACQUIRE);
	const U_32 ticks = __atomic_exchange_n(&state->methodTicks, 0, __ATOMIC_ACQUIRE);
	if (0 != asOwner) {
		recorder(currentThread).sample_owner(Subject(currentThread), asOwner);
	}
	if (0 != ticks) {
		recorder(currentThread).sample_method(Subject(currentThread), ticks);
	}
}

bool
followSampleRequests()
{
	requestKey = J9RegisterAsyncEvent(javaVM, answerRequest, NULL);
	return requestKey >= 0;
}

static int J9THREAD_PROC
runTicker(void *)
{
	omrthread_set_name(omrthread_self(), "evtrace ticker");
	run_ticker();
	return 0;
}

bool
vm_start_ticker()
{
	const UDATA stackBytes = 256 * 1024;
	omrthread_t ticker = NULL;
	return 0 == createThreadWithCategory(&ticker, stackBytes, J9THREAD_PRIORITY_NORMAL, 0, runTicker, NULL, J9THREAD_CATEGORY_SYSTEM_THREAD);
}

static void
askOwner(J9VMThread *thread, U_64 time)
{
	U_64 none = 0;
	__atomic_compare_exchange_n(&thread->evtraceThread->wantedAsOwnerSince, &none, time, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	J9SignalAsyncEvent(javaVM, thread, requestKey);
}

static bool
runsJava(J9VMThread *thread)
{
	return J9_ARE_ANY_BITS_SET(thread->publicFlags, J9_PUBLIC_FLAGS_VM_ACCESS) && !thread->inNative && (NULL != thread->entryLocalStorage);
}

/* The threads run on meanwhile: a stale view costs a sample, or takes one that nothing uses. But while the list's
 * mutex is held, no thread ends and no collection runs, so each pointer that is followed here is good.
 */
void
vm_request_samples(bool methods, rust::Slice<WantedOwner> owners, bool unnamedOwner)
{
	const U_64 time = now();
	WantedOwner *const end = owners.data() + owners.size();
	omrthread_monitor_enter(javaVM->vmThreadListMutex);
	forEachThread([&](J9VMThread *thread) {
		if (methods && runsJava(thread)) {
			__atomic_fetch_add(&thread->evtraceThread->methodTicks, 1, __ATOMIC_RELEASE);
			J9SignalAsyncEvent(javaVM, thread, requestKey);
		}
		const U_32 id = (U_32)javaIdOf(thread->threadObject);
		WantedOwner *owner = std::lower_bound(owners.data(), end, id, [](const WantedOwner &wanted, U_32 key) { return wanted.id < key; });
		if ((owner != end) && (owner->id == id)) {
			owner->found = true;
			askOwner(thread, time);
		}
		J9ObjectMonitor *awaited = thread->evtraceThread->blockedOn;
		if (unnamedOwner && (NULL != awaited)) {
			j9object_t object = J9WEAKROOT_OBJECT_LOAD_VM(javaVM, &((J9ThreadAbstractMonitor *)awaited->monitor)->userData);
			J9VMThread *holder = getObjectMonitorOwner(javaVM, object, NULL);
			if ((NULL != holder) && (NULL != holder->evtraceThread)) {
				askOwner(holder, time);
			}
		}
	});
	omrthread_monitor_exit(javaVM->vmThreadListMutex);
}

/* The JIT's loops have their checks under every collector. */
void
vm_add_polls_to_loops()
{
}

bool
vm_polls_in_loops()
{
	return true;
}

} /* namespace evtrace */
