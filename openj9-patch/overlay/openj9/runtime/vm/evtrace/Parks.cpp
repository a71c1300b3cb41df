/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#include "Parks.hpp"

#include "Subject.hpp"
#include "Thread.hpp"

namespace evtrace {

static bool
isWanted(J9VMThread *currentThread, bool virtualThread)
{
	return wantsParks() && (virtualThread == (currentThread->threadObject != currentThread->carrierThreadObject));
}

static Subject
parked(J9VMThread *currentThread)
{
	return Subject(currentThread).idleIn(Idle::Park, J9VMJAVALANGTHREAD_PARKBLOCKER(currentThread, currentThread->threadObject));
}

void
parking(J9VMThread *currentThread, bool virtualThread)
{
	if (isWanted(currentThread, virtualThread)) {
		recorder(currentThread).begin_park(parked(currentThread));
	}
}

void
unparked(J9VMThread *currentThread, bool virtualThread)
{
	if (isWanted(currentThread, virtualThread)) {
		recorder(currentThread).end_park(parked(currentThread));
	}
}

void
wake(J9VMThread *currentThread, U_64 sleeper)
{
	if (wantsParks()) {
		recorder(currentThread).wake(Subject(currentThread), sleeper);
	}
}

void
vm_write_group(U_64 sequence, size_t object)
{
	J9VMThread *currentThread = currentVMThread(javaVM);
	InVM inVM(currentThread);
	recorder(currentThread).write_group(Subject(currentThread), sequence, Object(J9_JNI_UNWRAP_REFERENCE(object)));
}

} /* namespace evtrace */

void
evtraceParking(J9VMThread *currentThread)
{
	evtrace::parking(currentThread, false);
}

void
evtraceUnparked(J9VMThread *currentThread)
{
	evtrace::unparked(currentThread, false);
}

void
evtraceUnparking(J9VMThread *currentThread, j9object_t sleeper)
{
	evtrace::wake(currentThread, evtrace::javaIdOf(sleeper));
}
