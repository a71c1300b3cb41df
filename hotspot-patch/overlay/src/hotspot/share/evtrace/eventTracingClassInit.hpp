/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGCLASSINIT_HPP
#define SHARE_EVTRACE_EVENTTRACINGCLASSINIT_HPP

#include "memory/allocation.hpp"
#include "runtime/handles.hpp"

class InstanceKlass;

// Spans a use of a class's init lock, so that blocking there is reported under the name of the
// class, and not as contention on an int[].
//
// A thread that waits for another to initialize the class holds no lock that the other has. It is
// reported as blocked all the same, with the initializing thread as the owner.
class EventTracingInitMark : public StackObj {
  // Null if tracing is off.
  JavaThread* const _current;
  InstanceKlass* const _klass;
  const Handle _init_lock;
  const EventTracingInitMark* _outer = nullptr;

  // How many threads wait for some class. Most initializations end with none, and need no lookup.
  static volatile int _waiters;

 public:
  EventTracingInitMark(JavaThread* current, InstanceKlass* klass, Handle init_lock);
  ~EventTracingInitMark();

  // The class whose init lock is obj, if the current thread is within its mark; otherwise null.
  static const Klass* class_guarded_by(JavaThread* current, oop obj);

  // These are called with the init lock held.
  uint32_t begin_wait() const;
  void end_wait(uint32_t wait) const;
  void initialized() const;
};

#endif // SHARE_EVTRACE_EVENTTRACINGCLASSINIT_HPP
