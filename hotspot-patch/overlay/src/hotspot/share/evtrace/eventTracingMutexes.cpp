/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/javaClasses.inline.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingMutexes.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/javaThread.inline.hpp"
#include "runtime/mutex.hpp"
#include "runtime/os.inline.hpp"
#include "runtime/safepointMechanism.inline.hpp"
#include <pthread.h>

// A thread that has just left the blocked state is in the VM, but a safepoint or a handshake may
// still be under way. Its poll is armed then.
static bool may_touch_oops(JavaThread* current) {
  return current->thread_state() == _thread_in_vm && current->is_oop_safe() && !SafepointMechanism::local_poll_armed(current);
}

// Where a Java thread cannot read its name, that of the last time it could stands, or else the system's.
static evtrace::NamedThread describe(Thread* current) {
  EventTracingThread::KnownName& known = EventTracingThread::of(current)->_known_name;
  const uint64_t id = EventTracingThread::id_of(current);
  if (!current->is_Java_thread()) {
    return evtrace::NamedThread{id, evtrace::bytes_of(current->name()), false};
  }
  JavaThread* const java_thread = JavaThread::cast(current);
  const oop thread = may_touch_oops(java_thread) ? java_thread->vthread_or_thread() : nullptr;
  const oop name = thread == nullptr ? oop(nullptr) : java_lang_Thread::name(thread);
  if (name != nullptr) {
    java_lang_String::as_utf8_string(name, known._text, sizeof(known._text));
    known._is_virtual = java_lang_VirtualThread::is_instance(thread);
  } else if (known._id != id) {
    known._is_virtual = java_thread->is_vthread_mounted();
    if (known._is_virtual || pthread_getname_np(pthread_self(), known._text, sizeof(known._text)) != 0) {
      known._text[0] = '\0';
    }
  }
  known._id = id;
  return evtrace::NamedThread{id, evtrace::bytes_of(known._text), known._is_virtual};
}

// Reading a name can run a collector's barrier, which may take a mutex in turn.
class InMutexHook : public StackObj {
  bool& _is_inside;
  const bool _was_inside;

 public:
  explicit InMutexHook(Thread* current) : _is_inside(EventTracingThread::of(current)->_in_mutex_hook), _was_inside(_is_inside) {
    _is_inside = true;
  }
  ~InMutexHook() { _is_inside = _was_inside; }

  bool is_nested() const { return _was_inside; }
};

static size_t address_of(const Mutex* mutex) {
  return reinterpret_cast<size_t>(mutex);
}

void EventTracingMutexes::report_acquisition(const Mutex* mutex) {
  if (const uint32_t lock = evtrace::armed_vm_lock(address_of(mutex))) {
    evtrace::acquired(lock, 0);
  }
}

void EventTracingMutexes::report_release(const Mutex* mutex) {
  const uint32_t lock = evtrace::armed_vm_lock(address_of(mutex));
  Thread* const current = Thread::current_or_null();
  if (lock == 0 || current == nullptr) {
    return;
  }
  const InMutexHook hook(current);
  if (!hook.is_nested() && EventTracingThread::mutex_recorder(current).releasing(lock)) {
    EventTracingThread::mutex_recorder(current).released_vm_lock(describe(current));
  }
}

void EventTracingMutexes::traced_lock(Thread* current, const Mutex* mutex, PlatformMutex& lock) {
  if (!lock.try_lock()) {
    const EventTracingMutexWait wait(current, mutex);
    lock.lock();
  }
}

EventTracingMutexWait::EventTracingMutexWait(Thread* current, const Mutex* mutex) : _current(current) {
  if (!EventTracingMode::vm_locks()) {
    return;
  }
  const InMutexHook hook(current);
  if (!hook.is_nested()) {
    const evtrace::NamedThread thread = describe(current);
    _wait = EventTracingThread::mutex_recorder(current).begin_vm_wait(thread, address_of(mutex), evtrace::bytes_of(mutex->name()));
  }
}

EventTracingMutexWait::~EventTracingMutexWait() {
  if (_wait != 0) {
    const InMutexHook hook(_current);
    EventTracingThread::mutex_recorder(_current).end_vm_wait(describe(_current), _wait);
  }
}
