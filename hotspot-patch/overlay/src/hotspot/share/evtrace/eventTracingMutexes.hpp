/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGMUTEXES_HPP
#define SHARE_EVTRACE_EVENTTRACINGMUTEXES_HPP

#include "evtrace/eventTracingMode.hpp"
#include "memory/allocation.hpp"

class Mutex;
class PlatformMutex;
class Thread;

// The hooks in Mutex and Monitor. They run in any thread and state, so they take no VM lock and
// walk no stack.
class EventTracingMutexes : AllStatic {
  static void report_acquisition(const Mutex* mutex);
  static void report_release(const Mutex* mutex);
  static void traced_lock(Thread* current, const Mutex* mutex, PlatformMutex& lock);

 public:
  static void acquired(const Mutex* mutex) {
    if (EventTracingMode::vm_locks()) {
      report_acquisition(mutex);
    }
  }

  // While it is still held, since it may be destroyed as soon as it is not.
  static void releasing(const Mutex* mutex) {
    if (EventTracingMode::vm_locks()) {
      report_release(mutex);
    }
  }

  // For a caller that would block without trying first. If this returns true, it has taken the lock.
  static bool lock_if_traced(Thread* current, const Mutex* mutex, PlatformMutex& lock) {
    if (!EventTracingMode::vm_locks()) {
      return false;
    }
    traced_lock(current, mutex, lock);
    return true;
  }
};

// Spans the wait for a mutex that was found taken.
class EventTracingMutexWait : public StackObj {
  Thread* const _current;
  uint32_t _wait = 0;

 public:
  EventTracingMutexWait(Thread* current, const Mutex* mutex);
  ~EventTracingMutexWait();
};

#endif // SHARE_EVTRACE_EVENTTRACINGMUTEXES_HPP
