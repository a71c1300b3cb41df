/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The times in which one thread has exclusive VM access. Only in these do objects begin to move, or die. */

#include "Sources.hpp"
#include "Thread.hpp"
#include "mmomrhook.h"
#include "omrgcconsts.h"

namespace evtrace {

static volatile U_64 heapEpoch = 0;
static bool collected = false;
static volatile U_32 collectionsBegun = 0;
static volatile U_64 wholeHeapEnd = 0;

U_64
vm_heap_epoch()
{
	return heapEpoch;
}

U_32
vm_collections_begun()
{
	return collectionsBegun;
}

U_64
vm_whole_heap_age()
{
	const U_64 end = wholeHeapEnd;
	return now() - end;
}

/* A collection can also run within another kind of access, as for a dump. */
static void
noteCollection()
{
	heapEpoch += 1;
	collected = true;
}

static void
noteStart(MM_GCCycleStartEvent *)
{
	noteCollection();
	collectionsBegun += 1;
}

static void
noteEnd(MM_GCCycleEndEvent *event)
{
	noteCollection();
	switch (event->cycleType) {
	case OMR_GC_CYCLE_TYPE_GLOBAL:
	case OMR_GC_CYCLE_TYPE_VLHGC_GLOBAL_MARK_PHASE:
	case OMR_GC_CYCLE_TYPE_VLHGC_GLOBAL_GARBAGE_COLLECT:
		wholeHeapEnd = now();
		break;
	default:
		break;
	}
}

bool
followCollections()
{
	J9HookInterface **hooks = javaVM->memoryManagerFunctions->j9gc_get_omr_hook_interface(javaVM->omrVM);
	return listen<MM_GCCycleStartEvent, noteStart>(hooks, J9HOOK_MM_OMR_GC_CYCLE_START)
			&& listen<MM_GCCycleEndEvent, noteEnd>(hooks, J9HOOK_MM_OMR_GC_CYCLE_END);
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
