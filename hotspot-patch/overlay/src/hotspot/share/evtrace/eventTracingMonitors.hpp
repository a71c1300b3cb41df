/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGMONITORS_HPP
#define SHARE_EVTRACE_EVENTTRACINGMONITORS_HPP

#include "evtrace/eventTracingLock.hpp"
#include "memory/allStatic.hpp"
#include "runtime/globals.hpp"
#include "runtime/objectMonitor.hpp"
#include "utilities/macros.hpp"

#include CPU_HEADER(eventTracingLeafCaller)

// The hooks in ObjectMonitor. None reaches a safepoint. A wait is identified by a number, which is
// zero if it is not traced.
class EventTracingMonitors : AllStatic {
  friend class EventTracingMonitorExit;

  static EventTracingLock* lock_of(const ObjectMonitor* monitor) { return Atomic::load(&monitor->_traced_lock); }

  // The monitor counts its own exits during a rest, since each writes that cache line anyway. The owner passes them on.
  static void count_exit(ObjectMonitor* monitor) { monitor->_untraced_exits++; }
  static void report_exits(ObjectMonitor* monitor);

  static uint32_t begin_wait(JavaThread* current, ObjectMonitor* monitor, bool resuming, int64_t other_thread);
  static void end_wait(JavaThread* current, ObjectMonitor* monitor, uint32_t wait, bool resuming);
  static void report_acquisition(const ObjectMonitor* monitor);
  static void report_failure(const ObjectMonitor* monitor);
  static void finish_leaf_exit(JavaThread* current, const EventTracingLeafCaller& caller);

 public:
  // The deprecated locking modes have compiled code of their own, which reports no release.
  static bool are_traceable() { return LockingMode == LM_LIGHTWEIGHT; }

  static ByteSize lock_offset() { return byte_offset_of(ObjectMonitor, _traced_lock); }
  static ByteSize untraced_exits_offset() { return byte_offset_of(ObjectMonitor, _untraced_exits); }
  static ObjectWaiter* first_blocked(const ObjectMonitor* monitor) { return monitor->_entry_list; }

  // The thread took the monitor without blocking.
  static void acquired(const ObjectMonitor* monitor) {
    const EventTracingLock* const lock = lock_of(monitor);
    if (lock != nullptr && lock->wants_acquisition()) {
      report_acquisition(monitor);
    }
  }

  // The thread is about to block, and then has the monitor.
  static uint32_t blocking(JavaThread* current, ObjectMonitor* monitor);
  static void unblocked(JavaThread* current, ObjectMonitor* monitor, uint32_t wait);

  // A blocked thread has tried again in vain.
  static void still_blocked(const ObjectMonitor* monitor) {
    const EventTracingLock* const lock = lock_of(monitor);
    if (lock != nullptr && lock->wants_probe()) {
      report_failure(monitor);
    }
  }

  // A virtual thread that called blocking() is frozen, and either has the monitor or will unmount.
  static void frozen(JavaThread* current, ObjectMonitor* monitor, uint32_t wait, bool acquired);
  // A resumed virtual thread has the monitor.
  static void vthread_unblocked(JavaThread* current, ObjectWaiter* node);

  // The steps of Object.wait(). The notifier starts the wait for the monitor, on the node's behalf.
  static void waiting(JavaThread* current, ObjectMonitor* monitor);
  static void notifying(JavaThread* current, ObjectMonitor* monitor, ObjectWaiter* node);
  static void woken(JavaThread* current, ObjectMonitor* monitor, ObjectWaiter* node);
  // A virtual thread that was not notified has found the monitor taken, or has taken it.
  static void vthread_reentered(JavaThread* current, ObjectWaiter* node, bool acquired);

  // At the end of a leaf entry that may have released a monitor and has no last Java frame.
  // The entry passes its own frame pointer.
  static void after_leaf_exit(JavaThread* current, void* leaf_frame) {
    if (EnableEventTracing) {
      finish_leaf_exit(current, EventTracingLeafCaller(leaf_frame));
    }
  }
};

// Spans the final release of a monitor: reads the clock before it, and walks the stack after it.
class EventTracingMonitorExit : public StackObj {
  // Null if there is nothing to record.
  JavaThread* _current = nullptr;

  void begin(JavaThread* current, ObjectMonitor* monitor);
  void finish();

 public:
  // A suspended thread gives back a monitor that it never used: that is no hold.
  EventTracingMonitorExit(JavaThread* current, ObjectMonitor* monitor, bool not_suspended) {
    const EventTracingLock* const lock = EventTracingMonitors::lock_of(monitor);
    if (lock == nullptr || !not_suspended) {
      return;
    }
    if (lock->is_armed()) {
      begin(current, monitor);
    } else if (lock->wants_probe()) {
      EventTracingMonitors::count_exit(monitor);
    }
  }

  ~EventTracingMonitorExit() {
    if (_current != nullptr) {
      finish();
    }
  }
};

#endif // SHARE_EVTRACE_EVENTTRACINGMONITORS_HPP
