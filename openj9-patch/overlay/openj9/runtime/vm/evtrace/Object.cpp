/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#include "Object.hpp"

#include "pool_api.h"

namespace evtrace {

size_t
object_address(const Object &object)
{
	return (size_t)object.object;
}

/* The VM has no name for an array's class. The runtime reads "[Lint;" as it does "[I". */
size_t
object_class_name(const Object &object, rust::Slice<U_8> name)
{
	size_t length = 0;
	auto append = [&](Bytes part) {
		const size_t fitting = OMR_MIN(part.size(), name.size() - length);
		memcpy(name.data() + length, part.data(), fitting);
		length += fitting;
	};
	J9Class *clazz = (NULL != object.reportedAs) ? object.reportedAs : J9OBJECT_CLAZZ_VM(javaVM, object.object);
	if (!J9CLASS_IS_ARRAY(clazz)) {
		append(bytesOf(J9ROMCLASS_CLASSNAME(clazz->romClass)));
		return length;
	}
	J9ArrayClass *array = (J9ArrayClass *)clazz;
	for (UDATA i = 0; i < array->arity; i++) {
		append(bytesOf("["));
	}
	append(bytesOf("L"));
	append(bytesOf(J9ROMCLASS_CLASSNAME(array->leafComponentType->romClass)));
	append(bytesOf(";"));
	return length;
}

size_t
object_denoted_class(const Object &object, rust::Slice<U_8> name)
{
	J9Class *clazz = J9VM_IS_INITIALIZED_HEAPCLASS_VM(javaVM, object.object) ? J9VM_J9CLASS_FROM_HEAPCLASS_VM(javaVM, object.object) : NULL;
	return ((NULL == clazz) || J9ROMCLASS_IS_PRIMITIVE_TYPE(clazz->romClass)) ? 0 : object_class_name(Object(NULL, clazz), name);
}

/* A JNI weak reference, but not through JNI's functions: they end the VM if there is no memory for one,
 * and search the whole pool to free one.
 */
size_t
object_weak(const Object &object)
{
	omrthread_monitor_enter(javaVM->jniFrameMutex);
	j9object_t *slot = (j9object_t *)pool_newElement(javaVM->jniWeakGlobalReferences);
	if (NULL != slot) {
		*slot = object.object;
	}
	omrthread_monitor_exit(javaVM->jniFrameMutex);
	return (size_t)slot;
}

size_t
vm_weak_address(size_t weak)
{
	/* The balanced collector's read barrier faults on a slot that has been cleared. */
	return (NULL == *(j9object_t *)weak) ? 0 : (size_t)J9WEAKROOT_OBJECT_LOAD_VM(javaVM, weak);
}

void
vm_release_weak(size_t weak)
{
	omrthread_monitor_enter(javaVM->jniFrameMutex);
	pool_removeElement(javaVM->jniWeakGlobalReferences, (void *)weak);
	omrthread_monitor_exit(javaVM->jniFrameMutex);
}

} /* namespace evtrace */
