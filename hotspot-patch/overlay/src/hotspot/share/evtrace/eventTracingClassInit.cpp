/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "evtrace/eventTracingClassInit.hpp"
#include "evtrace/eventTracingLock.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "oops/instanceKlass.hpp"
#include "oops/klass.inline.hpp"
#include "runtime/handles.inline.hpp"

using evtrace::Role;
using evtrace::Subject;

volatile int EventTracingInitMark::_waiters = 0;

EventTracingInitMark::EventTracingInitMark(JavaThread* current, InstanceKlass* klass, Handle init_lock) :
    _current(EnableEventTracing ? current : nullptr), _klass(klass), _init_lock(init_lock) {
  if (_current != nullptr) {
    EventTracingThread* const state = EventTracingThread::of(_current);
    _outer = state->_init_mark;
    state->_init_mark = this;
  }
}

EventTracingInitMark::~EventTracingInitMark() {
  if (_current != nullptr) {
    EventTracingThread::of(_current)->_init_mark = _outer;
  }
}

const Klass* EventTracingInitMark::class_guarded_by(JavaThread* current, oop obj) {
  const EventTracingInitMark* const mark = EventTracingThread::of(current)->_init_mark;
  return mark != nullptr && mark->_init_lock() == obj ? mark->_klass : nullptr;
}

uint32_t EventTracingInitMark::begin_wait() const {
  if (_current == nullptr) {
    return 0;
  }
  Atomic::inc(&_waiters);
  const evtrace::Object mirror(_klass->java_mirror(), _klass);
  const uint32_t lock = evtrace::track_lock(mirror, Role::Initialisation);
  return EventTracingThread::recorder(_current).begin_wait(Subject::running_on(_current), lock, mirror,
                                                           Role::Initialisation, evtrace::Attempt());
}

void EventTracingInitMark::end_wait(uint32_t wait) const {
  if (_current != nullptr) {
    Atomic::dec(&_waiters);
    EventTracingThread::recorder(_current).end_wait(Subject::running_on(_current), wait, evtrace::Outcome::AcquiredShared);
  }
}

void EventTracingInitMark::initialized() const {
  if (_current == nullptr || Atomic::load(&_waiters) == 0) {
    return;
  }
  const uint32_t lock = evtrace::find_lock(evtrace::Object(_klass->java_mirror(), _klass), Role::Initialisation);
  if (lock != 0 && EventTracingLock::from_handle(lock)->is_armed()) {
    evtrace::Recorder& recorder = EventTracingThread::recorder(_current);
    if (recorder.releasing(lock)) {
      recorder.released(Subject::running_on(_current));
    }
  }
}
