/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGNATIVES_HPP
#define SHARE_EVTRACE_EVENTTRACINGNATIVES_HPP

#include "jni.h"

// These two bind a class's natives if EnableEventTracing is on, and return its value.
extern "C" JNIEXPORT jboolean JNICALL JVM_RegisterEventTracingMethods(JNIEnv* env, jclass event_tracing);
extern "C" jboolean JNICALL JVM_RegisterLockHooksMethods(JNIEnv* env, jclass lock_hooks);

// Stands in for every native of sun.evtracing.EventTracing that was not bound, and throws.
extern "C" void JNICALL JVM_EventTracingDisabled(JNIEnv* env, jclass event_tracing);

#endif // SHARE_EVTRACE_EVENTTRACINGNATIVES_HPP
