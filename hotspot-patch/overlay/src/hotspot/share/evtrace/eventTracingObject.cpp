/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/javaClasses.inline.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingLock.hpp"
#include "evtrace/eventTracingObject.hpp"
#include "gc/shared/oopStorage.hpp"
#include "memory/universe.hpp"
#include "oops/access.inline.hpp"
#include "runtime/safepoint.hpp"

EventTracingLock* EventTracingLock::from_handle(uint32_t handle) {
  using evtrace::LockLayout;
  STATIC_ASSERT(stride == size_t(LockLayout::StateBytes));
  STATIC_ASSERT(armed_bit == int(LockLayout::Armed) && resting_bit == int(LockLayout::Resting));
  STATIC_ASSERT(offsetof(EventTracingLock, _handle) == size_t(LockLayout::HandleOffset));
  STATIC_ASSERT(offsetof(EventTracingLock, _acquired_at) == size_t(LockLayout::AcquiredAtOffset));
  STATIC_ASSERT(offsetof(EventTracingLock, _unseen) == size_t(LockLayout::UnseenOffset));
  return handle == 0 ? nullptr : reinterpret_cast<EventTracingLock*>(evtrace::lock_states_address() + handle * stride);
}

namespace evtrace {

static oop* slot_of(size_t weak) {
  return reinterpret_cast<oop*>(weak);
}

oop Object::resolve(size_t weak) {
  return NativeAccess<ON_PHANTOM_OOP_REF>::oop_load(slot_of(weak));
}

size_t object_address(const Object& object) {
  return cast_from_oop<size_t>(object.obj());
}

static size_t copy_name(const Klass* klass, rust::Slice<uint8_t> name) {
  const Symbol* const symbol = klass->name();
  const size_t length = MIN2(name.size(), size_t(symbol->utf8_length()));
  memcpy(name.data(), symbol->bytes(), length);
  return length;
}

size_t object_class_name(const Object& object, rust::Slice<uint8_t> name) {
  return copy_name(object.klass(), name);
}

size_t object_denoted_class(const Object& object, rust::Slice<uint8_t> name) {
  const Klass* const klass = java_lang_Class::is_instance(object.obj()) ? java_lang_Class::as_Klass(object.obj()) : nullptr;
  return klass == nullptr ? 0 : copy_name(klass, name);
}

// Not a WeakHandle, which ends the VM if there is no memory for it.
size_t object_weak(const Object& object) {
  oop* slot = Universe::vm_weak()->allocate();
  if (slot != nullptr) {
    NativeAccess<ON_PHANTOM_OOP_REF>::oop_store(slot, object.obj());
  }
  return reinterpret_cast<size_t>(slot);
}

// Even a concurrent collector begins to move or to clear only after a pause, and until the next
// pause its load barrier always gives the same address for an object.
uint64_t vm_heap_epoch() {
  return SafepointSynchronize::safepoint_id();
}

size_t vm_weak_address(size_t weak) {
  const oop obj = NativeAccess<ON_PHANTOM_OOP_REF | AS_NO_KEEPALIVE>::oop_load(slot_of(weak));
  return cast_from_oop<size_t>(obj);
}

void vm_release_weak(size_t weak) {
  NativeAccess<ON_PHANTOM_OOP_REF>::oop_store(slot_of(weak), nullptr);
  Universe::vm_weak()->release(slot_of(weak));
}

} // namespace evtrace
