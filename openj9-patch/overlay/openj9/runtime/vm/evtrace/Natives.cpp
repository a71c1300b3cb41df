/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The natives that the VM binds by name, since they are in no library of their own. */

#include "Sources.hpp"
#include "Subject.hpp"
#include "Thread.hpp"

namespace evtrace {

jboolean
registerMethods(JNIEnv *env, jclass eventTracing)
{
	if (NULL != javaVM) {
		register_natives((size_t)env, (size_t)eventTracing);
	}
	return NULL != javaVM;
}

static jboolean JNICALL
registerLockHooks(JNIEnv *env, jclass lockHooks)
{
	return (NULL != javaVM) && register_lock_hooks((size_t)env, (size_t)lockHooks);
}

void
vm_inspect(Inspection &inspection, size_t reference)
{
	J9VMThread *currentThread = currentVMThread(javaVM);
	InVM inVM(currentThread);
	const Object object((0 == reference) ? NULL : J9_JNI_UNWRAP_REFERENCE(reference));
	run_inspection(inspection, recorder(currentThread), Subject(currentThread), (0 == reference) ? NULL : &object);
}

/* A virtual thread that holds a monitor does not unmount, and a synchronizer names its owner. */
bool
vm_may_be_unnamed_owner()
{
	return false;
}

static void
throwNew(JNIEnv *env, const char *className, const char *message)
{
	jclass clazz = env->FindClass(className);
	if (NULL != clazz) {
		env->ThrowNew(clazz, message);
	}
}

static void JNICALL
refuse(JNIEnv *env, jclass)
{
	throwNew(env, "java/lang/IllegalStateException", "event tracing is off: start the JVM with -XX:+EnableEventTracing");
}

/* EventTracingCommands.run. The answer is UTF-8, as the settings are. */
static jbyteArray JNICALL
runCommand(JNIEnv *env, jclass, jint number, jbyteArray settings)
{
	Text text;
	Reply reply = Reply();
	const char *answer = "this JVM was started without -XX:+EnableEventTracing; to trace only on demand, "
		"add that and -XX:EventTracingConfiguration=start=manual";
	if (NULL != javaVM) {
		jbyte *bytes = env->GetByteArrayElements(settings, NULL);
		if (NULL == bytes) {
			return NULL;
		}
		reply = command((Command)number, bytesOf((const char *)bytes, env->GetArrayLength(settings)), text.room());
		env->ReleaseByteArrayElements(settings, bytes, JNI_ABORT);
		answer = text.of(reply);
	}
	const char *prefix = reply.ok ? "" : "error: ";
	jbyteArray result = env->NewByteArray(strlen(prefix) + strlen(answer));
	if (NULL != result) {
		env->SetByteArrayRegion(result, 0, strlen(prefix), (jbyte *)prefix);
		env->SetByteArrayRegion(result, strlen(prefix), strlen(answer), (jbyte *)answer);
	}
	return result;
}

} /* namespace evtrace */

UDATA
evtraceFindNative(const char *symbol, void **address)
{
	static const struct {
		const char *prefix;
		void *function;
	} natives[] = {
		{"Java_jdk_internal_vm_LockHooks_registerNatives", (void *)evtrace::registerLockHooks},
		{"Java_openj9_internal_tools_attach_target_EventTracingCommands_run", (void *)evtrace::runCommand},
		{"Java_sun_evtracing_EventTracing_registerNatives", (void *)evtrace::registerMethods},
		{"Java_sun_evtracing_EventTracing_", (void *)evtrace::refuse},
	};
	for (const auto &native : natives) {
		if (0 == strncmp(symbol, native.prefix, strlen(native.prefix))) {
			*address = native.function;
			return 0;
		}
	}
	return 1;
}
