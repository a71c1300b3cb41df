/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The natives of jdk.internal.vm.LockHooks, which documents them. */

#include "Parks.hpp"
#include "Sources.hpp"
#include "Subject.hpp"
#include "Thread.hpp"

namespace evtrace {

/* The calling thread, with VM access. */
class Caller : InVM
{
public:
	J9VMThread *const thread;

	explicit Caller(JNIEnv *env) : InVM((J9VMThread *)env), thread((J9VMThread *)env) {}

	Recorder *operator->() const { return &recorder(thread); }
	Subject subject() const { return Subject(thread); }
	U_64 id() const { return idOf(thread); }
};

static jlong JNICALL lockStatesAddress(JNIEnv *, jclass) { return lock_states_address(); }
static jlong JNICALL wantsParksAddress(JNIEnv *, jclass) { return wants_parks_address(); }
static jlong JNICALL absentOwnersAddress(JNIEnv *, jclass) { return absent_owners_address(); }
static void JNICALL stillBlocked0(JNIEnv *, jclass, jint handle, jlong owner) { still_blocked(handle, owner); }
static void JNICALL acquired0(JNIEnv *env, jclass, jint handle) { acquired(handle, Caller(env).id()); }
static void JNICALL acquiredShared0(JNIEnv *env, jclass, jint handle, jint permits) { acquired_shared(handle, Caller(env).id(), permits); }
static jboolean JNICALL releasing0(JNIEnv *env, jclass, jint handle) { return Caller(env)->releasing(handle); }
static void JNICALL retained0(JNIEnv *env, jclass, jint handle) { Caller(env)->retained(handle); }
static void JNICALL parking0(JNIEnv *env, jclass) { parking(Caller(env).thread, true); }
static void JNICALL unparked0(JNIEnv *env, jclass) { unparked(Caller(env).thread, true); }
static void JNICALL wake0(JNIEnv *env, jclass, jlong sleeper) { wake(Caller(env).thread, sleeper); }

static jboolean JNICALL
releasingShared0(JNIEnv *env, jclass, jint handle, jlong time, jint permits, jint taken, jboolean owned)
{
	const Caller caller(env);
	return caller->releasing_shared(handle, caller.id(), time, permits, taken, owned);
}

static void JNICALL
released0(JNIEnv *env, jclass)
{
	const Caller caller(env);
	caller->released(caller.subject());
}

static jint JNICALL
track0(JNIEnv *env, jclass, jobject lock)
{
	const Caller caller(env);
	return track_lock(Object(J9_JNI_UNWRAP_REFERENCE(lock)), Role::Synchronizer);
}

static jint JNICALL
beginWait0(JNIEnv *env, jclass, jobject lock, jint handle, jlong owner, jlong failedAt, jboolean timed, jboolean heldShared)
{
	const Caller caller(env);
	const Attempt attempt = {(U_64)failedAt, JNI_FALSE != timed, JNI_FALSE != heldShared};
	const U_32 wait = caller->begin_wait(caller.subject(), handle, Object(J9_JNI_UNWRAP_REFERENCE(lock)), Role::Synchronizer, attempt);
	still_blocked(handle, owner);
	return wait;
}

static jint JNICALL
signalled0(JNIEnv *env, jclass, jobject lock, jint handle, jlong sleeper)
{
	const Caller caller(env);
	wake(caller.thread, sleeper);
	const U_32 wait = caller->begin_wait_for(sleeper, handle, Object(J9_JNI_UNWRAP_REFERENCE(lock)), Role::Synchronizer);
	still_blocked(handle, caller.id());
	return wait;
}

static void JNICALL
describeWait0(JNIEnv *env, jclass, jint wait)
{
	const Caller caller(env);
	caller->describe_wait(caller.subject(), wait);
}

static void JNICALL
endWait0(JNIEnv *env, jclass, jint wait, jint outcome)
{
	const Caller caller(env);
	caller->end_wait(caller.subject(), wait, (Outcome)outcome);
}

/* A virtual thread that holds a monitor does not unmount, and a synchronizer names its owner. */
static void JNICALL
remounted0(JNIEnv *env, jclass)
{
	const Caller caller(env);
	caller->remounted(caller.subject(), false);
}

#define LOCK_HOOK(name, signature) { (char *)#name, (char *)signature, (void *)name }

jboolean JNICALL
registerLockHooks(JNIEnv *env, jclass lockHooks)
{
	const JNINativeMethod methods[] = {
		LOCK_HOOK(lockStatesAddress, "()J"),
		LOCK_HOOK(wantsParksAddress, "()J"),
		LOCK_HOOK(absentOwnersAddress, "()J"),
		LOCK_HOOK(stillBlocked0, "(IJ)V"),
		LOCK_HOOK(remounted0, "()V"),
		LOCK_HOOK(acquired0, "(I)V"),
		LOCK_HOOK(acquiredShared0, "(II)V"),
		LOCK_HOOK(releasing0, "(I)Z"),
		LOCK_HOOK(releasingShared0, "(IJIIZ)Z"),
		LOCK_HOOK(retained0, "(I)V"),
		LOCK_HOOK(released0, "()V"),
		LOCK_HOOK(track0, "(Ljava/lang/Object;)I"),
		LOCK_HOOK(beginWait0, "(Ljava/lang/Object;IJJZZ)I"),
		LOCK_HOOK(signalled0, "(Ljava/lang/Object;IJ)I"),
		LOCK_HOOK(describeWait0, "(I)V"),
		LOCK_HOOK(endWait0, "(II)V"),
		LOCK_HOOK(parking0, "()V"),
		LOCK_HOOK(unparked0, "()V"),
		LOCK_HOOK(wake0, "(J)V"),
	};
	return (NULL != javaVM) && (JNI_OK == env->RegisterNatives(lockHooks, methods, sizeof(methods) / sizeof(methods[0])));
}

} /* namespace evtrace */
