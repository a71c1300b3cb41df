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
#include "oops/stackChunkOop.inline.hpp"
#include "runtime/continuationJavaClasses.inline.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/lockStack.inline.hpp"
#include "runtime/objectMonitor.inline.hpp"
#include "runtime/stackWatermarkSet.hpp"
#include "runtime/synchronizer.inline.hpp"
#include "runtime/threadSMR.inline.hpp"
#include "runtime/vmOperation.hpp"
#include "runtime/vmThread.hpp"
#include "utilities/growableArray.hpp"

namespace evtrace {

// The VM keeps no list of virtual threads. Those that a contended lock leads to are added here.
class World : public StackObj {
  ThreadsListHandle _threads;
  mutable GrowableArray<oop> _unmounted;
  // What thread() last returned.
  mutable Subject _subject;

  void add_if_unmounted(oop thread) const;
  void add_queued_threads(oop synchronizer) const;
  bool stays_owned(const ObjectMonitor* monitor) const;
  int64_t fast_lock_owner(oop obj) const;
  int64_t owner(oop obj, Role role) const;

 public:
  void find_owners(rust::Slice<OwnerQuery> queries) const;
  size_t thread_count() const { return _threads.list()->length() + _unmounted.length(); }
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

void World::add_if_unmounted(oop thread) const {
  if (java_lang_VirtualThread::is_instance(thread) && java_lang_VirtualThread::carrier_thread(thread) == nullptr) {
    _unmounted.append(thread);
  }
}

// A blocked platform thread runs on through a safepoint, and unlinks its node if it wins the monitor.
// The entry list is safe to read only if the owner is past that, and will not give the monitor up.
bool World::stays_owned(const ObjectMonitor* monitor) const {
  const int64_t owner = monitor->owner();
  for (JavaThread* thread : *_threads.list()) {
    if (thread->monitor_owner_id() == owner && (thread->current_pending_monitor() == monitor || thread->is_suspended())) {
      return false;
    }
  }
  return owner != 0;
}

// A waiter has inflated the monitor, and its owner has yet to notice.
int64_t World::fast_lock_owner(oop obj) const {
  for (JavaThread* thread : *_threads.list()) {
    StackWatermarkSet::start_processing(thread, StackWatermarkKind::gc);
    if (thread->lock_stack().contains(obj)) {
      return thread->monitor_owner_id();
    }
  }
  for (oop vthread : _unmounted) {
    if (has_on_frozen_lock_stack(vthread, obj)) {
      return java_lang_Thread::thread_id(vthread);
    }
  }
  return 0;
}

// Reads a reference field that a class of the JDK declares. The VM knows no offsets for these.
static oop jdk_field(oop obj, const char* name) {
  for (Klass* klass = obj->klass(); klass != nullptr && klass->is_instance_klass(); klass = klass->super()) {
    if (!klass->name()->starts_with("java/util/concurrent/locks/")) {
      continue;
    }
    for (JavaFieldStream field(InstanceKlass::cast(klass)); !field.done(); field.next()) {
      if (field.name()->equals(name) && !field.access_flags().is_static() && field.signature()->starts_with('L')) {
        return obj->obj_field(field.offset());
      }
    }
  }
  return nullptr;
}

void World::add_queued_threads(oop synchronizer) const {
  for (oop node = jdk_field(synchronizer, "tail"); node != nullptr; node = jdk_field(node, "prev")) {
    add_if_unmounted(jdk_field(node, "waiter"));
  }
}

static oop synchronizer_owner(oop obj, Role role) {
  if (obj == nullptr || role != Role::Synchronizer ||
      !obj->is_a(vmClasses::java_util_concurrent_locks_AbstractOwnableSynchronizer_klass())) {
    return nullptr;
  }
  return java_util_concurrent_locks_AbstractOwnableSynchronizer::get_owner_threadObj(obj);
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
  const oop thread = synchronizer_owner(obj, role);
  return thread == nullptr ? 0 : java_lang_Thread::thread_id(thread);
}

void World::find_owners(rust::Slice<OwnerQuery> queries) const {
  for (const OwnerQuery& query : queries) {
    const oop obj = Object::resolve(query.weak);
    if (obj != nullptr && query.role == Role::Synchronizer) {
      add_if_unmounted(synchronizer_owner(obj, query.role));
      add_queued_threads(obj);
    }
    const ObjectMonitor* const monitor = monitor_of(obj, query.role);
    if (monitor != nullptr && stays_owned(monitor)) {
      for (ObjectWaiter* node = EventTracingMonitors::first_blocked(monitor); node != nullptr; node = node->_next) {
        add_if_unmounted(node->vthread());
      }
    }
  }
  for (OwnerQuery& query : queries) {
    query.owner = owner(Object::resolve(query.weak), query.role);
  }
}

const Subject& World::thread(size_t index) const {
  const uint platform_threads = _threads.list()->length();
  if (index >= platform_threads) {
    return _subject = Subject::unmounted(_unmounted.at(checked_cast<int>(index - platform_threads)));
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
