/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* Both sides of contention on a monitor.
 *
 * Compiled code and the interpreter take and leave a flat lock inline. They call the VM once its FLC bit is
 * set or it is inflated, and it stays inflated while a thread has it pinned. So a waiter that pins the
 * monitor and sets that bit makes every later hold pass through these hooks.
 *
 * The VM spins for hundreds of microseconds before it does either, and with no frame to walk. While locks are
 * recorded, that spin pauses after its first round, and goes on here once the wait has begun.
 */

#include "Monitors.hpp"

#include "ObjectMonitor.hpp"
#include "Sources.hpp"
#include "Subject.hpp"
#include "Thread.hpp"

namespace evtrace {

U_32
track(J9ObjectMonitor *monitor, const Object &object)
{
	EvtraceLock *lock = __atomic_load_n(&monitor->evtraceLock, __ATOMIC_ACQUIRE);
	if (NULL == lock) {
		lock = EvtraceLock::fromHandle(track_lock(object, Role::Monitor));
		if (NULL == lock) {
			return 0;
		}
		__atomic_store_n(&monitor->evtraceLock, lock, __ATOMIC_RELEASE);
	}
	return lock->handle;
}

static void
acquiredWithoutWait(J9VMThread *currentThread, const EvtraceLock *lock)
{
	if ((NULL != lock) && lock->wantsAcquisition()) {
		acquired(lock->handle, idOf(currentThread));
	}
}

void
endWait(J9VMThread *currentThread, J9ObjectMonitor *monitor, U_32 wait)
{
	if (0 != wait) {
		recorder(currentThread).end_wait(Subject(currentThread), wait, Outcome::Acquired);
	} else {
		acquiredWithoutWait(currentThread, monitor->evtraceLock);
	}
}

static void
probe(const J9ObjectMonitor *monitor)
{
	const EvtraceLock *lock = monitor->evtraceLock;
	if ((NULL != lock) && lock->wantsProbe()) {
		still_blocked(lock->handle, 0);
	}
}

/* Makes the owner of a flat lock call the VM as it leaves. False if the lock is in a state that the VM must deal with. */
static bool
markContended(J9VMThread *currentThread, j9objectmonitor_t volatile *lockword)
{
	const j9objectmonitor_t word = J9_LOAD_LOCKWORD(currentThread, lockword);
	if ((0 == word) || J9_LOCK_IS_INFLATED(word)) {
		return true;
	}
	if (J9_ARE_ANY_BITS_SET(word, OBJECT_HEADER_LOCK_RESERVED | OBJECT_HEADER_LOCK_LEARNING)) {
		return false;
	}
	if (J9_ARE_NO_BITS_SET(word, OBJECT_HEADER_LOCK_FLC)) {
		VM_ObjectMonitor::compareAndSwapLockword(currentThread, lockword, word, word | OBJECT_HEADER_LOCK_FLC);
	}
	return true;
}

/* The rounds that the VM had left. Says whether the thread has got the monitor. */
static bool
resumeSpin(J9VMThread *currentThread, J9ObjectMonitor *monitor, j9objectmonitor_t volatile *lockword, EvtraceSpin spinOnInflated)
{
	for (UDATA round = 1; round < javaVM->thrMaxYieldsBeforeBlocking; round++) {
		omrthread_yield();
		probe(monitor);
		for (UDATA attempt = 0; attempt < javaVM->thrMaxSpins2BeforeBlocking; attempt++) {
			if (J9_LOCK_IS_INFLATED(J9_LOAD_LOCKWORD(currentThread, lockword))) {
				return spinOnInflated(currentThread, monitor, lockword, J9VMTHREAD_BLOCKINGENTEROBJECT(currentThread, currentThread));
			}
			const bool taken = VM_ObjectMonitor::inlineFastInitAndEnterMonitor(currentThread, lockword, true);
			/* Its own release is to be seen too. */
			const bool marked = markContended(currentThread, lockword);
			if (taken || !marked || J9_ARE_ANY_BITS_SET(currentThread->publicFlags, J9_PUBLIC_FLAGS_HALT_THREAD_EXCLUSIVE)) {
				return taken;
			}
			VM_AtomicSupport::yieldCPU();
			for (UDATA step = 0; step < javaVM->thrMaxSpins1BeforeBlocking; step++) {
				VM_AtomicSupport::nop();
			}
		}
	}
	return false;
}

IDATA
exitMonitorWithoutFrame(J9VMThread *currentThread, j9object_t object)
{
	currentThread->evtraceThread->frameless = true;
	const IDATA status = objectMonitorExit(currentThread, object);
	currentThread->evtraceThread->frameless = false;
	return status;
}

static void
walkAfterRelease(J9VMThread *currentThread, bool isWalkable)
{
	Subject owner(currentThread);
	owner.innermostFrame = currentThread->evtraceThread->unwindingTo;
	owner.isWalkable = isWalkable;
	currentThread->evtraceOwesStack = FALSE;
	recorder(currentThread).released(owner);
}

void
finishRelease(J9VMThread *currentThread)
{
	/* A frame that is marked for decompilation may be in a handler that the walker does not expect. */
	walkAfterRelease(currentThread, NULL == currentThread->decompilationStack);
}

} /* namespace evtrace */

using namespace evtrace;

void
evtraceMonitorEntered(J9VMThread *currentThread, J9ObjectMonitor *monitor)
{
	if (1 == ((J9ThreadAbstractMonitor *)monitor->monitor)->count) {
		acquiredWithoutWait(currentThread, monitor->evtraceLock);
	}
}

BOOLEAN
evtracePausesSpin(J9VMThread *currentThread)
{
	EvtraceThread *state = currentThread->evtraceThread;
	if (state->spinResumed) {
		probe(state->blockedOn);
		return FALSE;
	}
	state->spinPaused = recordsLocks();
	return state->spinPaused;
}

bool
evtraceMonitorBlocking(J9VMThread *currentThread, J9ObjectMonitor *monitor, EvtraceSpin spinOnInflated, U_32 *wait)
{
	EvtraceThread *state = currentThread->evtraceThread;
	const Object object(J9VMTHREAD_BLOCKINGENTEROBJECT(currentThread, currentThread));
	j9objectmonitor_t volatile *lockword = VM_ObjectMonitor::inlineGetLockAddress(currentThread, object.object);
	const U_32 handle = track(monitor, object);
	/* Before the stack walk, so that a release meanwhile is seen. */
	markContended(currentThread, lockword);
	*wait = recorder(currentThread).begin_wait(Subject(currentThread), handle, object, Role::Monitor, Attempt());
	state->blockedOn = monitor;
	if (!state->spinPaused) {
		return false;
	}

	state->spinPaused = false;
	state->spinResumed = true;
	const bool taken = resumeSpin(currentThread, monitor, lockword, spinOnInflated);
	state->spinResumed = false;
	if (taken) {
		VM_AtomicSupport::subtract(&((J9ThreadAbstractMonitor *)monitor->monitor)->pinCount, 1);
		evtraceMonitorUnblocked(currentThread, monitor, *wait);
	}
	return taken;
}

void
evtraceMonitorUnblocked(J9VMThread *currentThread, J9ObjectMonitor *monitor, U_32 wait)
{
	currentThread->evtraceThread->blockedOn = NULL;
	endWait(currentThread, monitor, wait);
}

void
evtraceMonitorReleasing(J9VMThread *currentThread, J9ObjectMonitor *monitor)
{
	const EvtraceLock *lock = monitor->evtraceLock;
	if ((NULL != lock) && lock->isArmed()) {
		currentThread->evtraceOwesStack = recorder(currentThread).releasing(lock->handle);
	}
}

void
evtraceMonitorReleased(J9VMThread *currentThread)
{
	if (currentThread->evtraceOwesStack && !currentThread->evtraceThread->frameless) {
		walkAfterRelease(currentThread, true);
	}
}

void
evtraceUnwinding(J9VMThread *currentThread, UDATA *bp)
{
	currentThread->evtraceThread->unwindingTo = bp;
}
