/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The times in which one thread has exclusive VM access. Only in these do objects begin to move, or die. */

#include "Sources.hpp"
#include "Thread.hpp"
#include "mmomrhook.h"

namespace evtrace {

static volatile U_64 heapEpoch = 0;
static bool collected = false;

U_64
vm_heap_epoch()
{
	return heapEpoch;
}

/* A collection can also run within another kind of access, as for a dump. */
static void
noteCollection(void *)
{
	heapEpoch += 1;
	collected = true;
}

bool
followCollections()
{
	J9HookInterface **hooks = javaVM->memoryManagerFunctions->j9gc_get_omr_hook_interface(javaVM->omrVM);
	return listen<void, noteCollection>(hooks, J9HOOK_MM_OMR_GC_CYCLE_START) && listen<void, noteCollection>(hooks, J9HOOK_MM_OMR_GC_CYCLE_END);
}

} /* namespace evtrace */

using namespace evtrace;

void
evtracePauseEnding(J9VMThread *currentThread)
{
	const bool isCollection = collected;
	collected = false;
	heapEpoch += 1;
	/* The VM's last thread takes exclusive access after the tracer has let go of it. */
	if (recordsLocks() && (NULL != currentThread->evtraceThread)) {
		PORT_ACCESS_FROM_JAVAVM(javaVM);
		const U_64 length = j9time_hires_delta(javaVM->omrVM->exclusiveVMAccessStats.startTime, j9time_hires_clock(), OMRPORT_TIME_DELTA_IN_NANOSECONDS);
		recorder(currentThread).pause(now() - length, bytesOf(isCollection ? "Collection" : "ExclusiveAccess"), isCollection);
	}
}
