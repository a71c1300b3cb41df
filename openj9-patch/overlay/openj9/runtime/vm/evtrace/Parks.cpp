/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#include "Parks.hpp"

#include "Subject.hpp"
#include "Thread.hpp"

namespace evtrace {

/* A virtual thread reports its parks from Java, so those of its carrier are then left out. */
static bool
isWanted(J9VMThread *currentThread)
{
	return wantsParks() && (currentThread->threadObject == currentThread->carrierThreadObject);
}

static Subject
parked(J9VMThread *currentThread)
{
	return Subject(currentThread).idleIn(Idle::Park, J9VMJAVALANGTHREAD_PARKBLOCKER(currentThread, currentThread->threadObject));
}

void
wake(J9VMThread *currentThread, U_64 sleeper)
{
	if (wantsParks()) {
		recorder(currentThread).wake(Subject(currentThread), sleeper);
	}
}

} /* namespace evtrace */

void
evtraceParking(J9VMThread *currentThread)
{
	if (evtrace::isWanted(currentThread)) {
		evtrace::recorder(currentThread).begin_park(evtrace::parked(currentThread));
	}
}

void
evtraceUnparked(J9VMThread *currentThread)
{
	if (evtrace::isWanted(currentThread)) {
		evtrace::recorder(currentThread).end_park(evtrace::parked(currentThread));
	}
}

void
evtraceUnparking(J9VMThread *currentThread, j9object_t sleeper)
{
	evtrace::wake(currentThread, evtrace::javaIdOf(sleeper));
}
