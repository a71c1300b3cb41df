/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

// The safepoint in which the runtime reclaims buffers, and looks at who still holds what.

#include "classfile/javaClasses.inline.hpp"
#include "classfile/javaThreadStatus.hpp"
#include "classfile/vmClasses.hpp"
#include "evtrace/eventTracingAllocations.hpp"
#include "evtrace/eventTracingMonitors.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "memory/resourceArea.hpp"
#include "oops/fieldStreams.inline.hpp"
#include "oops/objArrayOop.inline.hpp"
#include "oops/stackChunkOop.inline.hpp"
#include "runtime/continuationJavaClasses.inline.hpp"
#include "runtime/globals.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/lockStack.inline.hpp"
#include "runtime/objectMonitor.inline.hpp"
#include "runtime/orderAccess.hpp"
#include "runtime/stackWatermarkSet.hpp"
#include "runtime/synchronizer.inline.hpp"
#include "runtime/threadSMR.inline.hpp"
#include "runtime/vmOperation.hpp"
#include "runtime/vmThread.hpp"
#include "utilities/growableArray.hpp"

namespace evtrace {

// The VM keeps no list of virtual threads, or of threads that have ended. Those that a contended lock leads to
// are added here.
class World : public StackObj {
  ThreadsListHandle _threads;
  mutable GrowableArray<oop> _unlisted;
  // What thread() last returned.
  mutable Subject _subject;

  void meet_blocked(const ObjectMonitor* monitor) const;
  int64_t fast_lock_owner(oop obj) const;
  int64_t owner(oop obj, Role role) const;

 public:
  void meet(oop thread) const;
  void find_owners(rust::Slice<OwnerQuery> queries) const;
  size_t thread_count() const { return _threads.list()->length() + _unlisted.length(); }
  const Subject& thread(size_t index) const;
  ThreadsList* platform_threads() const { return _threads.list(); }
};

static ObjectMonitor* monitor_of(oop obj, Role role) {
  const bool is_monitor = role == Role::Monitor || role == Role::InitialisationMonitor;
  if (obj == nullptr || !is_monitor || !obj->mark().has_monitor()) {
    return nullptr;
  }
  return ObjectSynchronizer::read_monitor(Thread::current(), obj, obj->mark());
}

static bool has_on_frozen_lock_stack(oop vthread, oop obj) {
  const stackChunkOop chunk = jdk_internal_vm_Continuation::tail(java_lang_VirtualThread::continuation(vthread));
  for (int i = 0; chunk != nullptr && i < chunk->lockstack_size(); i++) {
    intptr_t* const slot = chunk->start_address() + i;
    const bool narrow = chunk->has_bitmap() && UseCompressedOops;
    if (obj == (narrow ? chunk->load_oop(reinterpret_cast<narrowOop*>(slot)) : chunk->load_oop(reinterpret_cast<oop*>(slot)))) {
      return true;
    }
  }
  return false;
}

static Status status_of(oop thread) {
  JavaThreadStatus status;
  if (java_lang_VirtualThread::is_instance(thread)) {
    status = java_lang_VirtualThread::map_state_to_thread_status(java_lang_VirtualThread::state(thread));
    if (status == JavaThreadStatus::RUNNABLE && java_lang_VirtualThread::carrier_thread(thread) == nullptr) {
      return Status::Ready;
    }
  } else if (thread->is_a(vmClasses::Thread_klass())) {
    status = java_lang_Thread::get_thread_status(thread);
  } else {
    return Status::Other;
  }
  const bool is_parked = status == JavaThreadStatus::PARKED || status == JavaThreadStatus::PARKED_TIMED;
  return status == JavaThreadStatus::TERMINATED ? Status::Ended : is_parked ? Status::Parked : Status::Other;
}

void World::meet(oop thread) const {
  if (java_lang_VirtualThread::is_instance(thread) ? java_lang_VirtualThread::carrier_thread(thread) == nullptr
                                                   : status_of(thread) == Status::Ended) {
    _unlisted.append(thread);
  }
}

// A blocked platform thread runs on through a safepoint, and unlinks its node if it wins the monitor. So the entry
// list is safe to read only while the owner, if there is one, is past that and stays the same. A suspended thread
// gives up a monitor that it has won.
void World::meet_blocked(const ObjectMonitor* monitor) const {
  const int64_t owner = monitor->owner();
  for (JavaThread* thread : *_threads.list()) {
    const bool is_owner = owner != 0 && thread->monitor_owner_id() == owner;
    if ((is_owner && thread->current_pending_monitor() == monitor) || ((is_owner || owner == 0) && thread->is_suspended())) {
      return;
    }
  }
  for (ObjectWaiter* node = EventTracingMonitors::first_blocked(monitor); node != nullptr;) {
    ObjectWaiter* const next = node->_next;
    const bool is_virtual = node->is_vthread();
    OrderAccess::loadload();
    if (monitor->owner() != owner) {
      return;
    }
    if (is_virtual) {
      meet(node->vthread());
    }
    node = next;
  }
}

// A waiter has inflated the monitor, and its owner has yet to notice.
int64_t World::fast_lock_owner(oop obj) const {
  for (JavaThread* thread : *_threads.list()) {
    StackWatermarkSet::start_processing(thread, StackWatermarkKind::gc);
    if (thread->lock_stack().contains(obj)) {
      return thread->monitor_owner_id();
    }
  }
  for (oop vthread : _unlisted) {
    if (java_lang_VirtualThread::is_instance(vthread) && has_on_frozen_lock_stack(vthread, obj)) {
      return java_lang_Thread::thread_id(vthread);
    }
  }
  return 0;
}

int64_t World::owner(oop obj, Role role) const {
  if (const ObjectMonitor* const monitor = monitor_of(obj, role)) {
    return monitor->has_anonymous_owner() ? fast_lock_owner(obj) : monitor->owner();
  }
  if (obj != nullptr && role == Role::Initialisation) {
    InstanceKlass* const klass = InstanceKlass::cast(java_lang_Class::as_Klass(obj));
    for (JavaThread* thread : *_threads.list()) {
      if (klass->is_reentrant_initialization(thread)) {
        return thread->monitor_owner_id();
      }
    }
  }
  return 0;
}

void World::find_owners(rust::Slice<OwnerQuery> queries) const {
  for (const OwnerQuery& query : queries) {
    if (const ObjectMonitor* const monitor = monitor_of(Object::resolve(query.weak), query.role)) {
      meet_blocked(monitor);
    }
  }
  for (OwnerQuery& query : queries) {
    query.owner = owner(Object::resolve(query.weak), query.role);
  }
}

const Subject& World::thread(size_t index) const {
  const uint platform_threads = _threads.list()->length();
  if (index >= platform_threads) {
    const oop unlisted = _unlisted.at(checked_cast<int>(index - platform_threads));
    _subject = Subject::unmounted(unlisted);
    return status_of(unlisted) == Status::Ended ? _subject.unwalkable() : _subject;
  }
  JavaThread* const thread = _threads.list()->thread_at(checked_cast<uint>(index));
  StackWatermarkSet::start_processing(thread, StackWatermarkKind::gc);
  _subject = Subject::running_on(thread);
  const oop object = _subject.thread_object();
  if (object == nullptr || object != thread->threadObj()) {
    return _subject;
  }
  switch (java_lang_Thread::get_thread_status(object)) {
    case JavaThreadStatus::PARKED:
    case JavaThreadStatus::PARKED_TIMED:
      return _subject.idle_in(Idle::Park, java_lang_Thread::park_blocker(object));
    case JavaThreadStatus::IN_OBJECT_WAIT:
    case JavaThreadStatus::IN_OBJECT_WAIT_TIMED: {
      ObjectMonitor* const monitor = thread->current_waiting_monitor();
      return monitor == nullptr ? _subject : _subject.idle_in(Idle::Wait, monitor->object());
    }
    default:
      return _subject;
  }
}

void world_find_owners(const World& world, rust::Slice<OwnerQuery> queries) {
  world.find_owners(queries);
}

size_t world_thread_count(const World& world) {
  return world.thread_count();
}

const Subject& world_thread(const World& world, size_t index) {
  return world.thread(index);
}

size_t world_thread_object(const World& world, size_t index) {
  return cast_from_oop<size_t>(world.thread(index).thread_object());
}

void world_meet(const World& world, size_t thread) {
  world.meet(cast_to_oop(thread));
}

Status world_status(const World&, size_t thread) {
  return status_of(cast_to_oop(thread));
}

bool world_has_virtual_threads(const World&) {
  return !VMContinuations || !vmClasses::VirtualThread_klass()->is_not_initialized();
}

size_t world_resolve(const World&, size_t weak) {
  return cast_from_oop<size_t>(Object::resolve(weak));
}

static bool spells(const Symbol* symbol, Bytes text) {
  return symbol->equals(reinterpret_cast<const char*>(text.data()), checked_cast<int>(text.size()));
}

// The VM knows no offsets for most of these fields. Zero if the object lacks it.
static int offset_in(oop obj, const Field& wanted) {
  for (Klass* klass = obj->klass(); klass != nullptr && klass->is_instance_klass(); klass = klass->super()) {
    if (!spells(klass->name(), wanted.class_name)) {
      continue;
    }
    for (JavaFieldStream field(InstanceKlass::cast(klass)); !field.done(); field.next()) {
      if (spells(field.name(), wanted.name) && spells(field.signature(), wanted.descriptor) && !field.access_flags().is_static()) {
        return field.offset();
      }
    }
  }
  return 0;
}

bool world_read(const World&, size_t object, const Field& field, uint32_t index, int64_t& value) {
  const oop obj = cast_to_oop(object);
  const int offset = offset_in(obj, field);
  if (offset == 0) {
    return false;
  }
  const char sort = char(field.descriptor.data()[0]);
  if (sort == JVM_SIGNATURE_INT || sort == JVM_SIGNATURE_LONG) {
    value = sort == JVM_SIGNATURE_INT ? obj->int_field(offset) : obj->long_field(offset);
    return true;
  }
  // The field may be the referent of a weak reference.
  oop target = HeapAccess<ON_UNKNOWN_OOP_REF>::oop_load_at(obj, offset);
  if (sort == JVM_SIGNATURE_ARRAY && target != nullptr) {
    const objArrayOop array = objArrayOop(target);
    target = array->length() == 0 ? oop(nullptr) : array->obj_at(int(index % uint32_t(array->length())));
  }
  value = cast_from_oop<int64_t>(target);
  return true;
}

void world_restart_allocation_sampling(const World& world) {
  for (JavaThread* thread : *world.platform_threads()) {
    // A concurrent collector may have yet to move or retire the TLAB.
    StackWatermarkSet::start_processing(thread, StackWatermarkKind::gc);
    EventTracingAllocations::restart(thread);
  }
}

} // namespace evtrace

class VM_EventTracing : public VM_Operation {
  evtrace::Task& _task;

 public:
  explicit VM_EventTracing(evtrace::Task& task) : _task(task) {}

  VMOp_Type type() const override { return VMOp_EventTracing; }

  void doit() override {
    ResourceMark rm;
    const evtrace::World world;
    evtrace::run_task(_task, world);
  }
};

void evtrace::vm_at_safepoint(Task& task) {
  VM_EventTracing operation(task);
  if (!Thread::current()->is_Java_thread()) {
    // The ticker, which has no state to leave.
    VMThread::execute(&operation);
    return;
  }
  JavaThread* const current = JavaThread::current();
  ThreadInVMfromNative tiv(current);
  DEBUG_ONLY(ResetNoHandleMark rnhm;)
  HandleMark hm(current);
  VMThread::execute(&operation);
}
