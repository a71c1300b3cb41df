/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* All that the lines inserted into OpenJ9 may use of the event tracer. The rest is in vm/evtrace. */

#if !defined(EVTRACE_H_)
#define EVTRACE_H_

#include "j9.h"

#if defined(__cplusplus)
extern "C" {
#endif /* defined(__cplusplus) */

/* The tracer is linked into the VM's own library. The JIT, the collector and libjvm reach it through these. */
typedef struct EvtraceFunctions {
	jboolean (*registerMethods)(JNIEnv *env, jclass eventTracing);

	/* As objectMonitorExit. If the thread then owes a stack, the caller is to build a frame and finish. */
	IDATA (*exitMonitorWithoutFrame)(J9VMThread *currentThread, j9object_t object);
	void (*finishRelease)(J9VMThread *currentThread);

	/* See EvtraceAllocation. */
	void (*beginAllocation)(J9VMThread *currentThread, BOOLEAN nonZeroTLH);
	BOOLEAN (*isSample)(J9VMThread *currentThread, UDATA size);
	void (*allocated)(J9VMThread *currentThread, j9object_t object, UDATA size, BOOLEAN inTLH);
	void (*endAllocation)(J9VMThread *currentThread);

	/* A compilation has produced code. */
	void (*compiled)(J9VMThread *currentThread, J9Method *method, U_32 level, BOOLEAN entersLoop);
} EvtraceFunctions;

/* The rest is for the VM's own library. These three run with the flag off too. */
void evtraceConsumeOptions(J9JavaVM *vm);
void evtraceInitialize(J9JavaVM *vm);
/* Returns zero, as a look-up in a library does, if the symbol is one of the tracer's. */
UDATA evtraceFindNative(const char *symbol, void **address);

/* A hook runs only with the flag on. Unless it says otherwise, its thread has VM access and keeps it. */
#define EVTRACE_HOOK(currentThread, call) do { if (NULL != (currentThread)->javaVM->evtrace) { call; } } while (0)
#define EVTRACE_ASK(currentThread, call) ((NULL != (currentThread)->javaVM->evtrace) && (call))

/* Monitors. Only the first two run where the thread cannot be walked. */
void evtraceMonitorEntered(J9VMThread *currentThread, J9ObjectMonitor *monitor);
/* After a round of spinning. If this is true, the spin is to end, and evtraceMonitorBlocking does the rest of it. */
BOOLEAN evtracePausesSpin(J9VMThread *currentThread);
#if defined(__cplusplus)
typedef bool (*EvtraceSpin)(J9VMThread *currentThread, J9ObjectMonitor *monitor, j9objectmonitor_t volatile *lockword, j9object_t object);
/* Begins a wait on a pinned monitor. If this is true, the wait is over and the monitor is no longer pinned. */
bool evtraceMonitorBlocking(J9VMThread *currentThread, J9ObjectMonitor *monitor, EvtraceSpin spinOnInflated, U_32 *wait);
#endif /* defined(__cplusplus) */
void evtraceMonitorUnblocked(J9VMThread *currentThread, J9ObjectMonitor *monitor, U_32 wait);
/* Before and after the last exit. */
void evtraceMonitorReleasing(J9VMThread *currentThread, J9ObjectMonitor *monitor);
void evtraceMonitorReleased(J9VMThread *currentThread);
/* An exception is about to take the frame at bp out of its monitor; with null, it has. */
void evtraceUnwinding(J9VMThread *currentThread, UDATA *bp);

/* Object.wait and notify. A wait that is not for work is the VM's own, for a class. */
void evtraceSleeping(J9VMThread *currentThread, j9object_t object, BOOLEAN forWork);
void evtraceAwake(J9VMThread *currentThread, BOOLEAN forWork);
void evtraceNotified(J9VMThread *currentThread, j9object_t object);

/* Class initialisation. The thread has the class's lock. */
void evtraceAwaitingClass(J9VMThread *currentThread, J9Class *clazz);
void evtraceAwaitedClass(J9VMThread *currentThread);
void evtraceClassAdvanced(J9VMThread *currentThread, J9Class *clazz);

/* Parks of platform threads. */
void evtraceParking(J9VMThread *currentThread);
void evtraceUnparked(J9VMThread *currentThread);
void evtraceUnparking(J9VMThread *currentThread, j9object_t sleeper);

/* The thread is about to give up exclusive VM access. */
void evtracePauseEnding(J9VMThread *currentThread);

#if defined(__cplusplus)
} /* extern "C" */

/* Spans one of the collector's allocation functions. Outside these, a TLH ends where the thread's next sample is due. */
class EvtraceAllocation
{
	J9VMThread *const _thread;
	const EvtraceFunctions *const _tracer;

public:
	EvtraceAllocation(J9VMThread *currentThread, bool nonZeroTLH)
		: _thread(currentThread)
		, _tracer(currentThread->javaVM->evtrace)
	{
		if (NULL != _tracer) {
			_tracer->beginAllocation(_thread, nonZeroTLH);
		}
	}

	~EvtraceAllocation()
	{
		if (NULL != _tracer) {
			_tracer->endAllocation(_thread);
		}
	}

	/* A function that has no frame must leave a sample to one that has. */
	bool isSample(UDATA size) const { return (NULL != _tracer) && _tracer->isSample(_thread, size); }

	void allocated(j9object_t object, UDATA size, bool inTLH) const
	{
		if (NULL != _tracer) {
			_tracer->allocated(_thread, object, size, inTLH);
		}
	}
};
#endif /* defined(__cplusplus) */

#endif /* !defined(EVTRACE_H_) */
