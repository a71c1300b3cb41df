/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

// Binds the natives of the Java classes. They are written in Rust, and come back here to see a thread or an oop.

#include "classfile/vmSymbols.hpp"
#include "evtrace/eventTracingNatives.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/jniHandles.inline.hpp"

void evtrace::vm_inspect(Inspection& inspection, size_t reference) {
  JavaThread* const current = JavaThread::current();
  ThreadInVMfromNative tiv(current);
  HandleMarkCleaner hmc(current);
  const Object object(JNIHandles::resolve(reinterpret_cast<jobject>(reference)));
  run_inspection(inspection, EventTracingThread::recorder(current), Subject::running_on(current), reference == 0 ? nullptr : &object);
}

jboolean JNICALL JVM_RegisterLockHooksMethods(JNIEnv* env, jclass lock_hooks) {
  return EnableEventTracing && evtrace::register_lock_hooks(reinterpret_cast<size_t>(env), reinterpret_cast<size_t>(lock_hooks));
}

jboolean JNICALL JVM_RegisterEventTracingMethods(JNIEnv* env, jclass event_tracing) {
  if (EnableEventTracing) {
    evtrace::register_natives(reinterpret_cast<size_t>(env), reinterpret_cast<size_t>(event_tracing));
  }
  return EnableEventTracing;
}

JVM_ENTRY(void, JVM_EventTracingDisabled(JNIEnv* env, jclass event_tracing))
  THROW_MSG(vmSymbols::java_lang_IllegalStateException(), "event tracing is off: start the JVM with -XX:+EnableEventTracing");
JVM_END
