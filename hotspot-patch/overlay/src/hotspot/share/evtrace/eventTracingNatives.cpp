/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

// The natives of jdk.internal.vm.LockHooks, which documents them. Those that need no stack and no
// oop stay in native state, which is the cheaper way.

#include "classfile/vmSymbols.hpp"
#include "evtrace/eventTracingNatives.hpp"
#include "evtrace/eventTracingParks.hpp"
#include "evtrace/eventTracingSampler.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/jniHandles.inline.hpp"

using evtrace::Object;
using evtrace::Role;
using evtrace::Subject;

static JavaThread* thread_of(JNIEnv* env) {
  return JavaThread::thread_from_jni_environment(env);
}

static evtrace::Recorder& recorder(JavaThread* current) {
  return EventTracingThread::recorder(current);
}

static jlong JNICALL LockHooks_lockStatesAddress(JNIEnv*, jclass) {
  return evtrace::lock_states_address();
}

static jlong JNICALL LockHooks_wantsParksAddress(JNIEnv*, jclass) {
  return evtrace::wants_parks_address();
}

static jlong JNICALL LockHooks_absentOwnersAddress(JNIEnv*, jclass) {
  return evtrace::absent_owners_address();
}

static void JNICALL LockHooks_stillBlocked0(JNIEnv*, jclass, jint handle, jlong owner) {
  evtrace::still_blocked(handle, owner);
}

static void JNICALL LockHooks_acquired0(JNIEnv* env, jclass, jint handle) {
  evtrace::acquired(handle, thread_of(env)->monitor_owner_id());
}

static void JNICALL LockHooks_acquiredShared0(JNIEnv* env, jclass, jint handle, jint permits) {
  evtrace::acquired_shared(handle, thread_of(env)->monitor_owner_id(), permits);
}

static jboolean JNICALL LockHooks_releasing0(JNIEnv* env, jclass, jint handle) {
  return recorder(thread_of(env)).releasing(handle);
}

static jboolean JNICALL LockHooks_releasingShared0(JNIEnv* env, jclass, jint handle, jlong time, jint permits, jint taken, jboolean owned) {
  JavaThread* const current = thread_of(env);
  return recorder(current).releasing_shared(handle, current->monitor_owner_id(), time, permits, taken, owned);
}

static void JNICALL LockHooks_retained0(JNIEnv* env, jclass, jint handle) {
  recorder(thread_of(env)).retained(handle);
}

JVM_ENTRY(void, LockHooks_released0(JNIEnv* env, jclass))
  recorder(thread).released(Subject::running_on(thread));
JVM_END

JVM_ENTRY(jint, LockHooks_track0(JNIEnv* env, jclass, jobject lock))
  return evtrace::track_lock(Object(JNIHandles::resolve_non_null(lock)), Role::Synchronizer);
JVM_END

JVM_ENTRY(jint, LockHooks_beginWait0(JNIEnv* env, jclass, jobject lock, jint handle, jlong owner, jlong failed_at, jboolean timed, jboolean held_shared))
  const Object object(JNIHandles::resolve_non_null(lock));
  const evtrace::Attempt attempt{uint64_t(failed_at), timed != JNI_FALSE, held_shared != JNI_FALSE};
  const uint32_t wait = recorder(thread).begin_wait(Subject::running_on(thread), handle, object, Role::Synchronizer, attempt);
  evtrace::still_blocked(handle, owner);
  return wait;
JVM_END

JVM_ENTRY(jint, LockHooks_signalled0(JNIEnv* env, jclass, jobject lock, jint handle, jlong sleeper))
  EventTracingParks::wake(thread, sleeper);
  const uint32_t wait = recorder(thread).begin_wait_for(sleeper, handle, Object(JNIHandles::resolve_non_null(lock)), Role::Synchronizer);
  evtrace::still_blocked(handle, thread->monitor_owner_id());
  return wait;
JVM_END

JVM_ENTRY(void, LockHooks_describeWait0(JNIEnv* env, jclass, jint wait))
  recorder(thread).describe_wait(Subject::running_on(thread), wait);
JVM_END

JVM_ENTRY(void, LockHooks_endWait0(JNIEnv* env, jclass, jint wait, jint outcome))
  recorder(thread).end_wait(Subject::running_on(thread), wait, static_cast<evtrace::Outcome>(outcome));
JVM_END

JVM_ENTRY(void, LockHooks_parking0(JNIEnv* env, jclass))
  EventTracingParks::parking(thread, true);
JVM_END

JVM_ENTRY(void, LockHooks_unparked0(JNIEnv* env, jclass))
  EventTracingParks::unparked(thread, true);
JVM_END

JVM_ENTRY(void, LockHooks_wake0(JNIEnv* env, jclass, jlong sleeper))
  EventTracingParks::wake(thread, sleeper);
JVM_END

JVM_ENTRY(void, LockHooks_remounted0(JNIEnv* env, jclass))
  EventTracingSampler::remounted(thread);
JVM_END

#define LOCK_HOOK(name, signature) { (char*)#name, (char*)signature, CAST_FROM_FN_PTR(void*, &LockHooks_##name) }

static const JNINativeMethod lock_hooks_methods[] = {
  LOCK_HOOK(lockStatesAddress,   "()J"),
  LOCK_HOOK(wantsParksAddress,   "()J"),
  LOCK_HOOK(absentOwnersAddress, "()J"),
  LOCK_HOOK(stillBlocked0,       "(IJ)V"),
  LOCK_HOOK(remounted0,          "()V"),
  LOCK_HOOK(acquired0,           "(I)V"),
  LOCK_HOOK(acquiredShared0,     "(II)V"),
  LOCK_HOOK(releasing0,          "(I)Z"),
  LOCK_HOOK(releasingShared0,    "(IJIIZ)Z"),
  LOCK_HOOK(retained0,           "(I)V"),
  LOCK_HOOK(released0,           "()V"),
  LOCK_HOOK(track0,              "(Ljava/lang/Object;)I"),
  LOCK_HOOK(beginWait0,          "(Ljava/lang/Object;IJJZZ)I"),
  LOCK_HOOK(signalled0,          "(Ljava/lang/Object;IJ)I"),
  LOCK_HOOK(describeWait0,       "(I)V"),
  LOCK_HOOK(endWait0,            "(II)V"),
  LOCK_HOOK(parking0,            "()V"),
  LOCK_HOOK(unparked0,           "()V"),
  LOCK_HOOK(wake0,               "(J)V"),
};

#undef LOCK_HOOK

jboolean JNICALL JVM_RegisterLockHooksMethods(JNIEnv* env, jclass lock_hooks) {
  return EnableEventTracing && env->RegisterNatives(lock_hooks, lock_hooks_methods, ARRAY_SIZE(lock_hooks_methods)) == JNI_OK;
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
