/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* Reads the options, and starts and ends the tracer with the VM. */

#include <stdio.h>
#include <unistd.h>

#include "Sources.hpp"
#include "Thread.hpp"
#include "jvminit.h"
#include "omrgcconsts.h"

namespace evtrace {

J9JavaVM *javaVM = NULL;
const volatile U_32 *mode = NULL;
const volatile U_32 *parksWanted = NULL;

static bool isEnabled = false;
static const char *configuration = NULL;

static const EvtraceFunctions functions = {
	registerMethods, exitMonitorWithoutFrame, finishRelease, beginAllocation, isSample, allocated, endAllocation, compiled,
};

Bytes
vm_refusal(Source source)
{
	if (Source::VmLocks == source) {
		return bytesOf("its own mutexes have no hooks; use the patched HotSpot, or leave it out");
	}
	if ((Source::Alloc == source) && (OMR_GC_ALLOCATION_TYPE_SEGREGATED == javaVM->gcAllocationType)) {
		return bytesOf("this collector has no thread-local heaps; choose another -Xgcpolicy, or use the agent");
	}
	if (Source::Steps == source) {
		return bytesOf("it does not see the holds of a monitor that has no waiters; use the patched HotSpot, or leave it out");
	}
	if (Source::Pools == source) {
		return bytesOf("it weaves no hooks into a program's classes; use the agent, or leave it out");
	}
	return Bytes();
}

/* It is asked only for pools, which are refused. */
bool
vm_has_class(Bytes)
{
	return true;
}

/* The runtime waits for threads that may need exclusive access, so this one must not have VM access meanwhile. */
static void
shutDown(J9VMShutdownEvent *event)
{
	J9VMThread *currentThread = event->vmThread;
	const bool hadAccess = !currentThread->inNative && J9_ARE_ANY_BITS_SET(currentThread->publicFlags, J9_PUBLIC_FLAGS_VM_ACCESS);
	if (0 != currentThread->omrVMThread->exclusiveCount) {
		/* A fatal error: the trace ends as after a kill. */
		return;
	}
	if (hadAccess) {
		internalReleaseVMAccess(currentThread);
	}
	shut_down();
	if (hadAccess) {
		internalAcquireVMAccess(currentThread);
	}
}

static const char *
property(const char *name)
{
	J9VMSystemProperty *found = NULL;
	return (J9SYSPROP_ERROR_NONE == getSystemProperty(javaVM, name, &found)) ? found->value : "";
}

/* To return an error would add the VM's and the launcher's own lines to this one. */
static void
fail(const char *reason)
{
	fprintf(stderr, "evtrace: %s\n", reason);
	_exit(1);
}

} /* namespace evtrace */

using namespace evtrace;

void
evtraceConsumeOptions(J9JavaVM *vm)
{
	const char *const key = "-XX:EventTracingConfiguration=";
	const IDATA on = FIND_AND_CONSUME_VMARG(EXACT_MATCH, "-XX:+EnableEventTracing", NULL);
	const IDATA off = FIND_AND_CONSUME_VMARG(EXACT_MATCH, "-XX:-EnableEventTracing", NULL);
	const IDATA settings = FIND_AND_CONSUME_VMARG(STARTSWITH_MATCH, key, NULL);
	isEnabled = on > off;
	configuration = (settings < 0) ? NULL : VMARGS_OPTION(settings) + strlen(key);
}

void
evtraceInitialize(J9JavaVM *vm)
{
	if (!isEnabled) {
		if (NULL != configuration) {
			fprintf(stderr, "evtrace: warning: EventTracingConfiguration has no effect without -XX:+EnableEventTracing\n");
		}
		return;
	}
	javaVM = vm;
	if (!followThreads()) {
		fail("there is no memory for the tracer");
	}

	char jvm[256];
	snprintf(jvm, sizeof(jvm), "%s %s", property("java.vm.name"), property("java.vm.version"));
	/* The main class or jar, without the arguments, which may hold secrets. */
	const char *command = property("sun.java.command");
	Text error;
	const Reply reply = initialize(bytesOf(configuration), bytesOf(jvm), bytesOf(command, strcspn(command, " ")), error.room());
	if (!reply.ok) {
		fail(error.of(reply));
	}
	mode = (const volatile U_32 *)mode_address();
	parksWanted = (const volatile U_32 *)wants_parks_address();

	const bool follows = followClasses() && followCollections() && followCompilations() && followSampleRequests()
		&& listen<J9VMShutdownEvent, shutDown>(getVMHookInterface(vm), J9HOOK_VM_SHUTTING_DOWN);
	if (!follows) {
		fail("the VM has no room for the tracer's hooks");
	}
	__atomic_store_n(&vm->evtrace, &functions, __ATOMIC_RELEASE);
}
