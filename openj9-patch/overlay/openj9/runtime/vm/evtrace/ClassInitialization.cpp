/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* A class that one thread verifies or initialises is a lock for the others, though no monitor is held meanwhile. */

#include "Subject.hpp"
#include "Thread.hpp"

using namespace evtrace;

static Object
lockOf(J9Class *clazz)
{
	return Object(J9VM_J9CLASS_TO_HEAPCLASS(clazz), clazz);
}

void
evtraceAwaitingClass(J9VMThread *currentThread, J9Class *clazz)
{
	const Object object = lockOf(clazz);
	const U_32 handle = track_lock(object, Role::Initialisation);
	currentThread->evtraceThread->classWait = recorder(currentThread).begin_wait(Subject(currentThread), handle, object, Role::Initialisation, Attempt());
	/* The owner cannot end before it has had the class's lock again. */
	still_blocked(handle, idOf(initializerOf(clazz)));
}

void
evtraceAwaitedClass(J9VMThread *currentThread)
{
	recorder(currentThread).end_wait(Subject(currentThread), currentThread->evtraceThread->classWait, Outcome::AcquiredShared);
	currentThread->evtraceThread->classWait = 0;
}

void
evtraceClassAdvanced(J9VMThread *currentThread, J9Class *clazz)
{
	const EvtraceLock *lock = EvtraceLock::fromHandle(find_lock(lockOf(clazz), Role::Initialisation));
	if ((NULL != lock) && lock->isArmed() && recorder(currentThread).releasing(lock->handle)) {
		recorder(currentThread).released(Subject(currentThread));
	}
}
