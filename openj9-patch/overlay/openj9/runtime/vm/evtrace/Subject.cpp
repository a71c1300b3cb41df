/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* A thread's name and stack. A walked frame is a method and a bytecode index, with inlined calls taken apart. */

#include "Subject.hpp"

#include "Sources.hpp"
#include "Thread.hpp"
#include "stackwalk.h"
#include "util_api.h"

namespace evtrace {

/* Changes, under exclusive VM access, whenever a J9Method may come to mean another. */
static U_64 methodEpoch = 0;

static void
forgetMethods(void *)
{
	methodEpoch += 1;
}

bool
followClasses()
{
	J9HookInterface **hooks = getVMHookInterface(javaVM);
	return listen<void, forgetMethods>(hooks, J9HOOK_VM_CLASSES_UNLOAD)
		&& listen<void, forgetMethods>(hooks, J9HOOK_VM_ANON_CLASSES_UNLOAD)
		&& listen<void, forgetMethods>(hooks, J9HOOK_VM_CLASSES_REDEFINED);
}

U_64
subject_id(const Subject &subject)
{
	return (NULL == subject.thread) ? javaIdOf(subject.threadObject) : idOf(subject.thread, subject.threadObject);
}

U_64
vm_current_thread_id()
{
	J9VMThread *currentThread = currentVMThread(javaVM);
	InVM inVM(currentThread);
	return idOf(currentThread);
}

bool
subject_is_virtual(const Subject &subject)
{
	return (NULL != subject.threadObject) && IS_JAVA_LANG_VIRTUALTHREAD(subject.currentThread, subject.threadObject);
}

static j9object_t
nameOf(const Subject &subject)
{
	return (NULL == subject.threadObject) ? NULL : J9VMJAVALANGTHREAD_NAME(subject.currentThread, subject.threadObject);
}

/* Within a heap epoch, an address stands for one string. Addresses leave the top bits free. */
U_64
subject_name_version(const Subject &subject)
{
	return (U_64)nameOf(subject) ^ (vm_heap_epoch() << 48);
}

size_t
subject_name(const Subject &subject, rust::Slice<U_8> name)
{
	j9object_t string = nameOf(subject);
	if (NULL == string) {
		return 0;
	}
	const UDATA length = J9VMJAVALANGSTRING_LENGTH(subject.currentThread, string);
	return copyStringToUTF8Helper(subject.currentThread, string, J9_STR_NONE, 0, length, name.data(), name.size());
}

Idle
subject_idle(const Subject &subject)
{
	return subject.idle;
}

const Object *
subject_blocker(const Subject &subject)
{
	return (NULL == subject.blocker.object) ? NULL : &subject.blocker;
}

struct Walker
{
	RawFrame *frames;
	size_t room;
	UDATA *innermostFrame;
	/* If set, the walk ends after a frame of this class. */
	J9Class *lastClass;
	Walk result;
};

static UDATA
takeFrame(J9VMThread *, J9StackWalkState *state)
{
	Walker *walker = (Walker *)state->userData1;
	if (state->bp < walker->innermostFrame) {
		return J9_STACKWALK_KEEP_ITERATING;
	}
	if (walker->result.frames == walker->room) {
		walker->result.complete = false;
		return J9_STACKWALK_STOP_ITERATING;
	}
	walker->frames[walker->result.frames++] = RawFrame{(U_64)state->method, (U_64)state->bytecodePCOffset};
	return (J9_CLASS_FROM_METHOD(state->method) == walker->lastClass) ? J9_STACKWALK_STOP_ITERATING : J9_STACKWALK_KEEP_ITERATING;
}

/* To reach the scheduler, a mounted virtual thread has its carrier stand in as the current thread. */
static bool
standsIn(const Subject &subject)
{
	return (NULL != subject.thread->currentContinuation) && (subject.threadObject == subject.thread->carrierThreadObject);
}

/* Hidden methods are left out, as in a Throwable's stack trace: their names differ between runs. */
Walk
subject_walk(const Subject &subject, rust::Slice<RawFrame> frames, size_t depth)
{
	Walker walker = {frames.data(), OMR_MIN(frames.size(), depth + 1), subject.innermostFrame, NULL, Walk{0, true, methodEpoch}};
	J9StackWalkState state;
	state.walkThread = subject.thread;
	state.flags = J9_STACKWALK_ITERATE_FRAMES | J9_STACKWALK_VISIBLE_ONLY | J9_STACKWALK_INCLUDE_NATIVES
		| J9_STACKWALK_SKIP_HIDDEN_FRAMES | J9_STACKWALK_RECORD_BYTECODE_PC_OFFSET | J9_STACKWALK_NO_ERROR_REPORT;
	state.skipCount = 0;
	state.frameWalkFunction = takeFrame;
	state.objectSlotWalkFunction = NULL;
	state.userData1 = &walker;
	if (subject.isWalkable && (NULL == subject.thread)) {
		walkContinuationStackFrames(subject.currentThread, subject.continuation, subject.threadObject, &state);
	} else if (subject.isWalkable && standsIn(subject)) {
		/* What it does meanwhile goes on top of its own frames, and not those of the virtual thread. */
		const J9StackWalkState start = state;
		walker.lastClass = J9VMJAVALANGVIRTUALTHREAD_OR_NULL(javaVM);
		javaVM->walkStackFrames(subject.currentThread, &state);
		state = start;
		walker.lastClass = NULL;
		walker.innermostFrame = NULL;
		walkContinuationStackFrames(subject.currentThread, subject.thread->currentContinuation, subject.threadObject, &state);
	} else if (subject.isWalkable) {
		javaVM->walkStackFrames(subject.currentThread, &state);
	}
	return walker.result;
}

bool
subject_resolve(const Subject &, RawFrame frame, I_32 &cursor, SourceFrame &source)
{
	if (0 != cursor++) {
		return false;
	}
	J9Method *method = (J9Method *)frame.code;
	J9Class *clazz = J9_CLASS_FROM_METHOD(method);
	J9ROMMethod *romMethod = J9_ROM_METHOD_FROM_RAM_METHOD(method);
	const bool isNative = J9_ARE_ANY_BITS_SET(romMethod->modifiers, J9AccNative);
	const UDATA line = isNative ? UDATA_MAX : getLineNumberForROMClass(javaVM, method, frame.position);
	source.class_name = bytesOf(J9ROMCLASS_CLASSNAME(clazz->romClass));
	source.method = bytesOf(J9ROMMETHOD_NAME(romMethod));
	source.file = bytesOf(getSourceFileNameForROMClass(javaVM, clazz->classLoader, clazz->romClass));
	source.line = (UDATA_MAX == line) ? 0 : (U_32)line;
	source.handle = (size_t)method;
	source.offset = isNative ? 0 : frame.position;
	return true;
}

} /* namespace evtrace */
