/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* Object.wait, which releases a monitor, and notify, which leaves a sleeper blocked on it.
 *
 * The thread library does both without VM access, so no stack can be walked between them and the monitor.
 * The two walks here are thus made while it is held.
 */

#include "Monitors.hpp"
#include "ObjectMonitor.hpp"
#include "Parks.hpp"
#include "Subject.hpp"
#include "Thread.hpp"
#include "omrlinkedlist.h"

using namespace evtrace;

/* Of an object that is inflated. */
static J9ObjectMonitor *
monitorOf(J9VMThread *currentThread, j9object_t object)
{
	return J9_INFLLOCK_OBJECT_MONITOR(J9_LOAD_LOCKWORD(currentThread, VM_ObjectMonitor::inlineGetLockAddress(currentThread, object)));
}

static void
unlink(EvtraceThread *sleeper)
{
	J9_LINKED_LIST_REMOVE(sleeper->sleepsOn->evtraceSleepers, sleeper);
	sleeper->linkNext = NULL;
}

void
evtraceSleeping(J9VMThread *currentThread, j9object_t object, BOOLEAN forWork)
{
	EvtraceThread *state = currentThread->evtraceThread;
	J9ObjectMonitor *monitor = monitorOf(currentThread, object);
	/* The VM leaves it to the thread library to refuse a wait on an inflated monitor. */
	if (((J9ThreadAbstractMonitor *)monitor->monitor)->owner != currentThread->osThread) {
		return;
	}
	state->sleepsOn = monitor;
	if (forWork) {
		J9_LINKED_LIST_ADD_LAST(monitor->evtraceSleepers, state);
		if (wantsParks()) {
			recorder(currentThread).begin_park(Subject(currentThread).idleIn(Idle::Wait, object));
		}
	}
	evtraceMonitorReleasing(currentThread, monitor);
	evtraceMonitorReleased(currentThread);
}

void
evtraceAwake(J9VMThread *currentThread, BOOLEAN forWork)
{
	EvtraceThread *state = currentThread->evtraceThread;
	if (NULL == state->sleepsOn) {
		return;
	}
	if (NULL != state->linkNext) {
		unlink(state);
	}
	if (forWork && wantsParks()) {
		j9object_t object = J9VMTHREAD_BLOCKINGENTEROBJECT(currentThread, currentThread);
		recorder(currentThread).end_park(Subject(currentThread).idleIn(Idle::Wait, object));
	}
	endWait(currentThread, state->sleepsOn, state->notifiedWait);
	state->sleepsOn = NULL;
	state->notifiedWait = 0;
}

static bool
isAsleep(const EvtraceThread *sleeper)
{
	const UDATA flags = __atomic_load_n(&((J9AbstractThread *)sleeper->vmThread->osThread)->flags, __ATOMIC_RELAXED);
	return J9_ARE_ANY_BITS_SET(flags, J9THREAD_FLAG_WAITING);
}

/* The thread library wakes sleepers in the order in which they came. */
void
evtraceNotified(J9VMThread *currentThread, j9object_t object)
{
	J9ObjectMonitor *monitor = monitorOf(currentThread, object);
	while ((NULL != monitor->evtraceSleepers) && !isAsleep(monitor->evtraceSleepers)) {
		EvtraceThread *sleeper = monitor->evtraceSleepers;
		const U_64 id = idOf(sleeper->vmThread);
		unlink(sleeper);
		wake(currentThread, id);
		const U_32 handle = track(monitor, Object(object));
		sleeper->notifiedWait = recorder(currentThread).begin_wait_for(id, handle, Object(object), Role::Monitor);
		still_blocked(handle, idOf(currentThread));
	}
}
