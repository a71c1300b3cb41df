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
#include "jvmtiInternal.h"
#include "util_api.h"

namespace evtrace {

class World
{
	J9VMThread *const _currentThread;
	/* The platform threads, and then the others that a lock leads to. Without memory, it lacks some. */
	mutable Subject *_subjects = NULL;
	mutable size_t _count = 0;
	mutable size_t _room = 0;
	size_t _platformThreads = 0;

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

	bool
	isVirtual(j9object_t object) const
	{
		return J9OBJECT_CLAZZ(_currentThread, object) == J9VMJAVALANGVIRTUALTHREAD_OR_NULL(javaVM);
	}

	/* The offset from the object's start, or zero if it lacks the field. */
	UDATA
	offsetIn(j9object_t object, const Field &field) const
	{
		for (J9Class *clazz = J9OBJECT_CLAZZ(_currentThread, object); NULL != clazz; clazz = VM_VMHelpers::getSuperclass(clazz)) {
			J9UTF8 *name = J9ROMCLASS_CLASSNAME(clazz->romClass);
			if (J9UTF8_DATA_EQUALS(J9UTF8_DATA(name), J9UTF8_LENGTH(name), field.class_name.data(), field.class_name.size())) {
				const IDATA offset = instanceFieldOffset(_currentThread, clazz, (U_8 *)field.name.data(), field.name.size(),
						(U_8 *)field.descriptor.data(), field.descriptor.size(), NULL, NULL, J9_LOOK_NO_JAVA);
				return (offset < 0) ? 0 : offset + J9VMTHREAD_OBJECT_HEADER_SIZE(_currentThread);
			}
		}
		return 0;
	}

public:
	explicit World(J9VMThread *currentThread) : _currentThread(currentThread)
	{
		forEachThread([this](J9VMThread *thread) { addPlatformThread(thread); });
		_platformThreads = _count;
	}

	~World()
	{
		PORT_ACCESS_FROM_JAVAVM(javaVM);
		j9mem_free_memory(_subjects);
	}

	size_t count() const { return _count; }
	const Subject &subject(size_t index) const { return _subjects[index]; }

	Status
	status(j9object_t threadObject) const
	{
		if (isVirtual(threadObject)) {
			const bool isMounted = NULL != J9VMJAVALANGVIRTUALTHREAD_CARRIERTHREAD(_currentThread, threadObject);
			switch (J9VMJAVALANGVIRTUALTHREAD_STATE(_currentThread, threadObject)) {
			case JVMTI_VTHREAD_STATE_UNPARKED:
			case JVMTI_VTHREAD_STATE_YIELDED:
				return isMounted ? Status::Other : Status::Ready;
			case JVMTI_VTHREAD_STATE_PARKED:
			case JVMTI_VTHREAD_STATE_PINNED:
			case JVMTI_VTHREAD_STATE_TIMED_PARKED:
			case JVMTI_VTHREAD_STATE_TIMED_PINNED:
				return Status::Parked;
			case JVMTI_VTHREAD_STATE_TERMINATED:
				return Status::Ended;
			default:
				return Status::Other;
			}
		}
		if (!isSameOrSuperClassOf(J9VMJAVALANGTHREAD_OR_NULL(javaVM), J9OBJECT_CLAZZ(_currentThread, threadObject))) {
			return Status::Other;
		}
		J9VMThread *thread = J9VMJAVALANGTHREAD_THREADREF(_currentThread, threadObject);
		if (NULL == thread) {
			return J9VMJAVALANGTHREAD_STARTED(_currentThread, threadObject) ? Status::Ended : Status::Other;
		}
		return J9_ARE_ANY_BITS_SET(thread->publicFlags, J9_PUBLIC_FLAGS_THREAD_PARKED) ? Status::Parked : Status::Other;
	}

	void
	meet(j9object_t threadObject) const
	{
		Subject subject(_currentThread, NULL, threadObject);
		if (Status::Ended == status(threadObject)) {
			subject.isWalkable = false;
			add(subject);
		} else if (isVirtual(threadObject)) {
			subject.continuation = J9VMJDKINTERNALVMCONTINUATION_VMREF(_currentThread, J9VMJAVALANGVIRTUALTHREAD_CONT(_currentThread, threadObject));
			/* While it is mounted, a continuation has the frames of its carrier. */
			auto hasIt = [&](const Subject &known) { return known.thread->currentContinuation == subject.continuation; };
			if ((NULL != subject.continuation) && std::none_of(_subjects, _subjects + _platformThreads, hasIt)) {
				add(subject);
			}
		}
	}

	bool
	read(j9object_t object, const Field &field, U_32 index, I_64 &value) const
	{
		const UDATA offset = offsetIn(object, field);
		const U_8 sort = field.descriptor.data()[0];
		if (0 == offset) {
			return false;
		} else if ('I' == sort) {
			value = J9OBJECT_I32_LOAD(_currentThread, object, offset);
		} else if ('J' == sort) {
			value = J9OBJECT_I64_LOAD(_currentThread, object, offset);
		} else {
			j9object_t target = J9OBJECT_OBJECT_LOAD(_currentThread, object, offset);
			if (('[' == sort) && (NULL != target)) {
				const U_32 length = J9INDEXABLEOBJECT_SIZE(_currentThread, target);
				target = (0 == length) ? NULL : J9JAVAARRAYOFOBJECT_LOAD(_currentThread, target, index % length);
			}
			value = (I_64)target;
		}
		return true;
	}

	U_64
	owner(j9object_t object, Role role) const
	{
		J9VMThread *thread = NULL;
		if (Role::Initialisation == role) {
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

size_t
world_thread_object(const World &world, size_t index)
{
	return (size_t)world.subject(index).threadObject;
}

void
world_meet(const World &world, size_t thread)
{
	world.meet((j9object_t)thread);
}

Status
world_status(const World &world, size_t thread)
{
	return world.status((j9object_t)thread);
}

bool
world_has_virtual_threads(const World &)
{
	J9Class *clazz = J9VMJAVALANGVIRTUALTHREAD_OR_NULL(javaVM);
	return (NULL != clazz) && (J9ClassInitSucceeded == clazz->initializeStatus);
}

size_t
world_resolve(const World &, size_t weak)
{
	return vm_weak_address(weak);
}

bool
world_read(const World &world, size_t object, const Field &field, U_32 index, I_64 &value)
{
	return world.read((j9object_t)object, field, index, value);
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
