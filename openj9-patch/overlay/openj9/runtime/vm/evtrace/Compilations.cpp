/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The JIT's compilations. One that fails is left out, since its class may have been unloaded. */

#include "Sources.hpp"
#include "Thread.hpp"
#include "jithook.h"

namespace evtrace {

static U_32 compilations = 0;

static void
compilationStarted(J9CompilingStartEvent *event)
{
	event->currentThread->evtraceThread->compilingSince = recordsCompilations() ? now() : 0;
}

void
compiled(J9VMThread *currentThread, J9Method *method, U_32 level, BOOLEAN entersLoop)
{
	if (0 != currentThread->evtraceThread->compilingSince) {
		Compiled event = Compiled();
		event.id = __atomic_add_fetch(&compilations, 1, __ATOMIC_RELAXED);
		event.compiler = bytesOf("JIT");
		event.tier = level;
		event.method.class_name = bytesOf(J9ROMCLASS_CLASSNAME(J9_CLASS_FROM_METHOD(method)->romClass));
		event.method.name = bytesOf(J9ROMMETHOD_NAME(J9_ROM_METHOD_FROM_RAM_METHOD(method)));
		event.osr = entersLoop;
		event.start = currentThread->evtraceThread->compilingSince;
		event.succeeded = true;
		recorder(currentThread).compiled(event);
	}
}

bool
followCompilations()
{
	J9HookInterface **hooks = getJITHookInterface(javaVM);
	return (NULL == hooks) || listen<J9CompilingStartEvent, compilationStarted>(hooks, J9HOOK_JIT_COMPILING_START);
}

} /* namespace evtrace */
