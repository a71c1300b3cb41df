/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

/* The exclusive VM access in which the runtime reclaims buffers, and looks at who still holds what. */

#include <algorithm>

#include "Sources.hpp"
#include "Subject.hpp"
#include "Thread.hpp"
#include "VMHelpers.hpp"
#include "util_api.h"

namespace evtrace {

class World
{
	J9VMThread *const _currentThread;
	/* The platform threads, and then the unmounted virtual threads that own a lock. Without memory, it lacks some. */
	mutable Subject *_subjects = NULL;
	mutable size_t _count = 0;
	mutable size_t _room = 0;

	void
	add(const Subject &subject) const
	{
		PORT_ACCESS_FROM_JAVAVM(javaVM);
		if (_count == _room) {
			void *larger = j9mem_reallocate_memory(_subjects, (2 * _room + 64) * sizeof(Subject), OMRMEM_CATEGORY_VM);
			if (NULL == larger) {
				return;
			}
			_subjects = (Subject *)larger;
			_room = 2 * _room + 64;
		}
		_subjects[_count++] = subject;
	}

	void
	addPlatformThread(J9VMThread *thread) const
	{
		Subject subject(_currentThread, thread, thread->threadObject);
		j9object_t blocker = J9VMTHREAD_BLOCKINGENTEROBJECT(_currentThread, thread);
		if (J9_ARE_ANY_BITS_SET(thread->publicFlags, J9_PUBLIC_FLAGS_THREAD_PARKED)) {
			subject.idleIn(Idle::Park, blocker);
		} else if (NULL != thread->evtraceThread->linkNext) {
			subject.idleIn(Idle::Wait, blocker);
		}
		add(subject);
	}

	void
	addIfUnmounted(j9object_t threadObject) const
	{
		if (J9OBJECT_CLAZZ(_currentThread, threadObject) != J9VMJAVALANGVIRTUALTHREAD_OR_NULL(javaVM)) {
			return;
		}
		Subject subject(_currentThread, NULL, threadObject);
		subject.continuation = J9VMJDKINTERNALVMCONTINUATION_VMREF(_currentThread, J9VMJAVALANGVIRTUALTHREAD_CONT(_currentThread, threadObject));
		/* While it is mounted, a continuation has the frames of its carrier. */
		auto hasIt = [&](const Subject &known) { return (NULL != known.thread) && (known.thread->currentContinuation == subject.continuation); };
		if ((NULL != subject.continuation) && std::none_of(_subjects, _subjects + _count, hasIt)) {
			add(subject);
		}
	}

	U_64
	synchronizerOwner(j9object_t object) const
	{
		J9Class *ownable = J9VMJAVAUTILCONCURRENTLOCKSABSTRACTOWNABLESYNCHRONIZER_OR_NULL(javaVM);
		if ((NULL == ownable) || !isSameOrSuperClassOf(ownable, J9OBJECT_CLAZZ(_currentThread, object))) {
			return 0;
		}
		j9object_t owner = J9VMJAVAUTILCONCURRENTLOCKSABSTRACTOWNABLESYNCHRONIZER_EXCLUSIVEOWNERTHREAD(_currentThread, object);
		if (NULL != owner) {
			addIfUnmounted(owner);
		}
		return javaIdOf(owner);
	}

public:
	explicit World(J9VMThread *currentThread) : _currentThread(currentThread)
	{
		forEachThread([this](J9VMThread *thread) { addPlatformThread(thread); });
	}

	~World()
	{
		PORT_ACCESS_FROM_JAVAVM(javaVM);
		j9mem_free_memory(_subjects);
	}

	size_t count() const { return _count; }
	const Subject &subject(size_t index) const { return _subjects[index]; }

	U_64
	owner(j9object_t object, Role role) const
	{
		J9VMThread *thread = NULL;
		if (Role::Synchronizer == role) {
			return synchronizerOwner(object);
		} else if (Role::Initialisation == role) {
			thread = initializerOf(J9VM_J9CLASS_FROM_HEAPCLASS(_currentThread, object));
		} else {
			thread = getObjectMonitorOwner(javaVM, object, NULL);
		}
		return (NULL == thread) ? 0 : idOf(thread);
	}
};

void
world_find_owners(const World &world, rust::Slice<OwnerQuery> queries)
{
	for (OwnerQuery &query : queries) {
		j9object_t object = (j9object_t)vm_weak_address(query.weak);
		query.owner = (NULL == object) ? 0 : world.owner(object, query.role);
	}
}

size_t
world_thread_count(const World &world)
{
	return world.count();
}

const Subject &
world_thread(const World &world, size_t index)
{
	return world.subject(index);
}

void
world_restart_allocation_sampling(const World &)
{
	forEachThread(restartAllocationSampling);
}

static void
runExclusively(J9VMThread *currentThread, Task &task)
{
	InVM inVM(currentThread);
	acquireExclusiveVMAccess(currentThread);
	run_task(task, World(currentThread));
	releaseExclusiveVMAccess(currentThread);
}

void
vm_at_safepoint(Task &task)
{
	J9VMThread *currentThread = currentVMThread(javaVM);
	if (NULL != currentThread) {
		runExclusively(currentThread, task);
		return;
	}
	/* The ticker joins the VM for this alone. It gets no Thread object, so the program does not see it. */
	const UDATA flags = J9_PRIVATE_FLAGS_DAEMON_THREAD | J9_PRIVATE_FLAGS_NO_OBJECT | J9_PRIVATE_FLAGS_SYSTEM_THREAD;
	omrthread_t self = NULL;
	if (0 != omrthread_attach_ex(&self, J9THREAD_ATTR_DEFAULT)) {
		return;
	}
	if (JNI_OK == internalAttachCurrentThread(javaVM, &currentThread, NULL, flags, self)) {
		runExclusively(currentThread, task);
		DetachCurrentThread((JavaVM *)javaVM);
	} else {
		omrthread_detach(self);
	}
}

} /* namespace evtrace */
