/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/javaClasses.inline.hpp"
#include "evtrace/eventTracingClassInit.hpp"
#include "evtrace/eventTracingMonitors.hpp"
#include "evtrace/eventTracingParks.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/frame.inline.hpp"
#include "runtime/javaThread.inline.hpp"
#include "runtime/objectMonitor.inline.hpp"
#include "runtime/threadIdentifier.hpp"

using evtrace::Subject;

static Subject subject(JavaThread* current, bool resuming) {
  return resuming ? Subject::resuming_on(current) : Subject::running_on(current);
}

// Zero if there is none, or if it has yet to claim the monitor.
static int64_t known_owner(const ObjectMonitor* monitor) {
  const int64_t owner = monitor->owner_raw();
  return owner < ThreadIdentifier::initial() ? 0 : owner;
}

// The wait is that of the current thread, unless other_thread is the id of another.
uint32_t EventTracingMonitors::begin_wait(JavaThread* current, ObjectMonitor* monitor, bool resuming, int64_t other_thread) {
  if (!are_traceable()) {
    return 0;
  }
  const oop obj = monitor->object();
  const Klass* const initializing = EventTracingInitMark::class_guarded_by(current, obj);
  const evtrace::Role role = initializing == nullptr ? evtrace::Role::Monitor : evtrace::Role::InitialisationMonitor;
  const evtrace::Object object(obj, initializing == nullptr ? obj->klass() : initializing);

  // The runtime finds an object's state again after its monitor has been deflated.
  EventTracingLock* lock = lock_of(monitor);
  if (lock == nullptr && (lock = EventTracingLock::from_handle(evtrace::track_lock(object, role))) != nullptr) {
    Atomic::release_store(&monitor->_traced_lock, lock);
  }
  const uint32_t handle = lock == nullptr ? 0 : lock->handle();
  evtrace::Recorder& recorder = EventTracingThread::recorder(current);
  const uint32_t wait = other_thread != 0 ? recorder.begin_wait_for(other_thread, handle, object, role)
                                          : recorder.begin_wait(subject(current, resuming), handle, object, role, evtrace::Attempt());
  if (lock != nullptr) {
    report_failure(monitor);
  }
  return wait;
}

void EventTracingMonitors::end_wait(JavaThread* current, ObjectMonitor* monitor, uint32_t wait, bool resuming) {
  if (wait != 0) {
    report_exits(monitor);
    EventTracingThread::recorder(current).end_wait(subject(current, resuming), wait, evtrace::Outcome::Acquired);
  } else {
    acquired(monitor);
  }
}

void EventTracingMonitors::report_exits(ObjectMonitor* monitor) {
  if (monitor->_untraced_exits != 0) {
    lock_of(monitor)->add_unseen(monitor->_untraced_exits);
    monitor->_untraced_exits = 0;
  }
}

void EventTracingMonitors::report_acquisition(const ObjectMonitor* monitor) {
  evtrace::acquired(lock_of(monitor)->handle(), known_owner(monitor));
}

void EventTracingMonitors::report_failure(const ObjectMonitor* monitor) {
  evtrace::still_blocked(lock_of(monitor)->handle(), known_owner(monitor));
}

uint32_t EventTracingMonitors::blocking(JavaThread* current, ObjectMonitor* monitor) {
  return EnableEventTracing ? begin_wait(current, monitor, false, 0) : 0;
}

void EventTracingMonitors::unblocked(JavaThread* current, ObjectMonitor* monitor, uint32_t wait) {
  end_wait(current, monitor, wait, false);
}

void EventTracingMonitors::frozen(JavaThread* current, ObjectMonitor* monitor, uint32_t wait, bool acquired) {
  if (acquired) {
    end_wait(current, monitor, wait, false);
  } else {
    // No other carrier can resume the thread, and so free the node, before this one has unmounted it.
    java_lang_VirtualThread::objectWaiter(current->vthread())->_traced_wait = wait;
  }
}

void EventTracingMonitors::vthread_unblocked(JavaThread* current, ObjectWaiter* node) {
  if (node->_traced_wait != 0) {
    EventTracingThread::recorder(current).remounted(subject(current, true), false);
  }
  end_wait(current, node->monitor(), node->_traced_wait, true);
}

// Threads wait on an init lock for another to initialize the class. That has hooks of its own.
static bool is_wait_for_work(JavaThread* current, ObjectMonitor* monitor) {
  return EnableEventTracing && EventTracingInitMark::class_guarded_by(current, monitor->object()) == nullptr;
}

void EventTracingMonitors::waiting(JavaThread* current, ObjectMonitor* monitor) {
  if (EventTracingParks::wanted() && is_wait_for_work(current, monitor)) {
    EventTracingThread::recorder(current).begin_park(subject(current, false).idle_in(evtrace::Idle::Wait, monitor->object()));
  }
}

void EventTracingMonitors::notifying(JavaThread* current, ObjectMonitor* monitor, ObjectWaiter* node) {
  if (is_wait_for_work(current, monitor)) {
    const int64_t sleeper = node->is_vthread() ? ObjectMonitor::owner_id_from(node->vthread())
                                               : ObjectMonitor::owner_id_from(node->thread());
    EventTracingParks::wake(current, sleeper);
    node->_traced_wait = begin_wait(current, monitor, false, sleeper);
  }
}

void EventTracingMonitors::woken(JavaThread* current, ObjectMonitor* monitor, ObjectWaiter* node) {
  if (EventTracingParks::wanted() && is_wait_for_work(current, monitor)) {
    Subject sleeper = subject(current, node->is_vthread());
    EventTracingThread::recorder(current).end_park(sleeper.idle_in(evtrace::Idle::Wait, monitor->object()));
  }
  if (node->_traced_wait != 0) {
    EventTracingThread::recorder(current).describe_wait(subject(current, node->is_vthread()), node->_traced_wait);
  }
}

void EventTracingMonitors::vthread_reentered(JavaThread* current, ObjectWaiter* node, bool acquired) {
  if (acquired) {
    EventTracingMonitors::acquired(node->monitor());
  } else if (EnableEventTracing) {
    node->_traced_wait = begin_wait(current, node->monitor(), true, 0);
  }
}

void EventTracingMonitors::finish_leaf_exit(JavaThread* current, const EventTracingLeafCaller& caller) {
  EventTracingThread* const state = EventTracingThread::of_or_null(current);
  if (state != nullptr && state->_exited_in_leaf) {
    state->_exited_in_leaf = false;
    const frame top = caller.as_frame();
    EventTracingThread::recorder(current).released(Subject::in_leaf(current, &top));
  }
}

void EventTracingMonitorExit::begin(JavaThread* current, ObjectMonitor* monitor) {
  EventTracingMonitors::report_exits(monitor);
  if (EventTracingThread::recorder(current).releasing(EventTracingMonitors::lock_of(monitor)->handle())) {
    _current = current;
  }
}

void EventTracingMonitorExit::finish() {
  if (_current->thread_state() == _thread_in_Java && !_current->has_last_Java_frame()) {
    EventTracingThread::of(_current)->_exited_in_leaf = true;
  } else {
    EventTracingThread::recorder(_current).released(Subject::running_on(_current));
  }
}
