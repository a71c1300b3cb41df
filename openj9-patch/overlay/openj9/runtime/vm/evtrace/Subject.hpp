/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#if !defined(EVTRACE_SUBJECT_HPP_)
#define EVTRACE_SUBJECT_HPP_

#include "Object.hpp"

namespace evtrace {

/* Threads that have no Thread object yet, or no longer, are numbered from here. */
const U_64 FIRST_VM_THREAD_ID = (U_64)1 << 62;

inline bool isJavaId(U_64 id) { return id < FIRST_VM_THREAD_ID; }

/* The caller keeps the collector from running. */
inline U_64
javaIdOf(j9object_t threadObject)
{
	return (NULL == threadObject) ? 0 : J9VMJAVALANGTHREAD_TID_VM(javaVM, threadObject);
}

inline U_64
idOf(J9VMThread *thread, j9object_t threadObject)
{
	const U_64 id = javaIdOf(threadObject);
	return (0 != id) ? id : FIRST_VM_THREAD_ID + omrthread_get_osId(thread->osThread);
}

/* The id of whatever runs on the thread: a virtual thread if one is mounted. */
inline U_64 idOf(J9VMThread *thread) { return idOf(thread, thread->threadObject); }

/* A platform or virtual thread that stands still, as the runtime is shown it. It is cheap to make, as most
 * hooks never look at it, and it must not live across a release of VM access.
 */
class Subject
{
public:
	J9VMThread *currentThread;
	/* Null for an unmounted virtual thread. */
	J9VMThread *thread;
	j9object_t threadObject;
	/* The frames of an unmounted virtual thread. */
	J9VMContinuation *continuation = NULL;
	/* Frames further in than this are left out. */
	UDATA *innermostFrame = NULL;
	bool isWalkable = true;
	Idle idle = Idle::No;
	Object blocker = Object(NULL);

	explicit Subject(J9VMThread *currentThread) : Subject(currentThread, currentThread, currentThread->threadObject) {}

	Subject(J9VMThread *currentThread, J9VMThread *thread, j9object_t threadObject)
		: currentThread(currentThread), thread(thread), threadObject(threadObject) {}

	Subject &
	idleIn(Idle cause, j9object_t object)
	{
		idle = cause;
		blocker = Object(object);
		return *this;
	}
};

} /* namespace evtrace */

#endif /* !defined(EVTRACE_SUBJECT_HPP_) */
