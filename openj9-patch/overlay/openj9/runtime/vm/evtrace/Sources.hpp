/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* What Lifecycle.cpp puts together from the other files. */

#if !defined(EVTRACE_SOURCES_HPP_)
#define EVTRACE_SOURCES_HPP_

#include "Bridge.hpp"

namespace evtrace {

/* Each registers for the VM's events, and says whether it could. */
bool followClasses();
bool followCollections();
bool followCompilations();
bool followSampleRequests();
bool followThreads();

/* See EvtraceFunctions. */
jboolean registerMethods(JNIEnv *env, jclass eventTracing);
IDATA exitMonitorWithoutFrame(J9VMThread *currentThread, j9object_t object);
void finishRelease(J9VMThread *currentThread);
void beginAllocation(J9VMThread *currentThread, BOOLEAN nonZeroTLH);
BOOLEAN isSample(J9VMThread *currentThread, UDATA size);
void allocated(J9VMThread *currentThread, j9object_t object, UDATA size, BOOLEAN inTLH);
void endAllocation(J9VMThread *currentThread);
void compiled(J9VMThread *currentThread, J9Method *method, U_32 level, BOOLEAN entersLoop);

/* For a thread that stands still. */
void restartAllocationSampling(J9VMThread *thread);

} /* namespace evtrace */

#endif /* !defined(EVTRACE_SOURCES_HPP_) */
