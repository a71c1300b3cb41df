/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/javaClasses.inline.hpp"
#include "evtrace/eventTracingParks.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/javaThread.inline.hpp"

using evtrace::Subject;

bool EventTracingParks::wanted_by_runtime() {
  const volatile uint32_t* const flag = reinterpret_cast<const volatile uint32_t*>(evtrace::wants_parks_address());
  return flag != nullptr && Atomic::load(flag) != 0;
}

static Subject parked(JavaThread* current) {
  Subject subject = Subject::running_on(current);
  return subject.idle_in(evtrace::Idle::Park, java_lang_Thread::park_blocker(subject.thread_object()));
}

void EventTracingParks::parking(JavaThread* current) {
  if (wanted() && !current->is_vthread_mounted()) {
    EventTracingThread::recorder(current).begin_park(parked(current));
  }
}

void EventTracingParks::unparked(JavaThread* current) {
  if (wanted() && !current->is_vthread_mounted()) {
    EventTracingThread::recorder(current).end_park(parked(current));
  }
}

void EventTracingParks::wake(JavaThread* current, int64_t sleeper) {
  if (wanted()) {
    EventTracingThread::recorder(current).wake(Subject::running_on(current), sleeper);
  }
}

void EventTracingParks::wake(JavaThread* current, oop sleeper) {
  if (EnableEventTracing) {
    wake(current, java_lang_Thread::thread_id(sleeper));
  }
}
