/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/javaClasses.inline.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/osThread.hpp"

static int64_t platform_thread_id(JavaThread* current) {
  // A thread that has no recorder has not waited, so it may get here from a hook in native state.
  if (current->thread_state() == _thread_in_native) {
    ThreadInVMfromNative tiv(current);
    return platform_thread_id(current);
  }
  const oop thread = current->is_oop_safe() ? current->threadObj() : nullptr;
  return thread == nullptr ? current->monitor_owner_id() : java_lang_Thread::thread_id(thread);
}

// The ticker may do this for a thread at the same time as the thread itself.
EventTracingThread* EventTracingThread::create(Thread* thread) {
  EventTracingThread* const state = new EventTracingThread();
  if (!Atomic::replace_if_null(&thread->_event_tracing, state)) {
    delete state;
  }
  return of_or_null(thread);
}

uint64_t EventTracingThread::id_of(Thread* thread) {
  const uint64_t first_vm_thread_id = uint64_t(1) << 62;
  // A new thread can wait for a mutex before it has been given an id, which comes before it is listed.
  if (thread->is_Java_thread() && JavaThread::cast(thread)->on_thread_list()) {
    return JavaThread::cast(thread)->monitor_owner_id();
  }
  return first_vm_thread_id + (thread->osthread() == nullptr ? 0 : thread->osthread()->thread_id());
}

void EventTracingThread::create_recorder(Thread* current) {
  const uint64_t id = current->is_Java_thread() ? platform_thread_id(JavaThread::cast(current)) : id_of(current);
  // Entering the VM may have run a handshake that made one.
  if (_recorder == nullptr) {
    _recorder = evtrace::recorder_new(id, false);
  }
}

evtrace::Recorder& EventTracingThread::mutex_recorder(Thread* current) {
  EventTracingThread* const state = of(current);
  if (state->_mutex_recorder == nullptr) {
    state->_mutex_recorder = evtrace::recorder_new(id_of(current), true);
  }
  return *state->_mutex_recorder;
}

void EventTracingThread::destroy(Thread* thread) {
  EventTracingThread* const state = thread->_event_tracing;
  if (state == nullptr) {
    return;
  }
  if (state->_recorder != nullptr) {
    evtrace::recorder_delete(state->_recorder);
  }
  if (state->_mutex_recorder != nullptr) {
    evtrace::recorder_delete(state->_mutex_recorder);
  }
  thread->_event_tracing = nullptr;
  delete state;
}

evtrace::Recorder* evtrace::vm_current_recorder() {
  return &EventTracingThread::recorder(Thread::current());
}
