/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#include "Sources.hpp"
#include "Subject.hpp"
#include "Thread.hpp"

namespace evtrace {

Recorder &
createRecorder(J9VMThread *currentThread)
{
	EvtraceThread *state = currentThread->evtraceThread;
	const U_64 id = idOf(currentThread, currentThread->carrierThreadObject);
	if ((NULL == state->recorder) || isJavaId(id)) {
		if (NULL != state->recorder) {
			recorder_delete(state->recorder);
		}
		state->recorder = recorder_new(id, false);
		state->isNameless = !isJavaId(id);
	}
	return *state->recorder;
}

Recorder *
vm_current_recorder()
{
	J9VMThread *currentThread = currentVMThread(javaVM);
	InVM inVM(currentThread);
	return &recorder(currentThread);
}

static bool
adopt(J9VMThread *thread)
{
	PORT_ACCESS_FROM_JAVAVM(javaVM);
	EvtraceThread *state = (EvtraceThread *)j9mem_allocate_memory(sizeof(EvtraceThread), OMRMEM_CATEGORY_THREADS);
	if (NULL != state) {
		*state = EvtraceThread();
		state->vmThread = thread;
	}
	thread->evtraceThread = state;
	return NULL != state;
}

static void
threadCreated(J9VMThreadCreatedEvent *event)
{
	if (!adopt(event->vmThread)) {
		event->continueInitialization = FALSE;
	}
}

static void
threadDestroyed(J9VMThreadDestroyEvent *event)
{
	PORT_ACCESS_FROM_JAVAVM(javaVM);
	EvtraceThread *state = event->vmThread->evtraceThread;
	event->vmThread->evtraceThread = NULL;
	if ((NULL != state) && (NULL != state->recorder)) {
		recorder_delete(state->recorder);
	}
	j9mem_free_memory(state);
}

bool
followThreads()
{
	J9HookInterface **hooks = getVMHookInterface(javaVM);
	omrthread_monitor_enter(javaVM->vmThreadListMutex);
	bool done = listen<J9VMThreadCreatedEvent, threadCreated>(hooks, J9HOOK_VM_THREAD_CREATED)
		&& listen<J9VMThreadDestroyEvent, threadDestroyed>(hooks, J9HOOK_VM_THREAD_DESTROY);
	forEachThread([&](J9VMThread *thread) { done = done && adopt(thread); });
	omrthread_monitor_exit(javaVM->vmThreadListMutex);
	return done;
}

} /* namespace evtrace */
