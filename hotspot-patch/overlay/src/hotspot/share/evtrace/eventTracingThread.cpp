/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/javaClasses.inline.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/interfaceSupport.inline.hpp"

static int64_t platform_thread_id(JavaThread* current) {
  // A thread that has no recorder has not waited, so it may get here from a hook in native state.
  if (current->thread_state() == _thread_in_native) {
    ThreadInVMfromNative tiv(current);
    return platform_thread_id(current);
  }
  const oop thread = current->is_oop_safe() ? current->threadObj() : nullptr;
  return thread == nullptr ? current->monitor_owner_id() : java_lang_Thread::thread_id(thread);
}

void EventTracingThread::create_recorder(JavaThread* current) {
  _recorder = evtrace::recorder_new(platform_thread_id(current));
}

void EventTracingThread::destroy(Thread* thread) {
  EventTracingThread* const state = thread->_event_tracing;
  if (state == nullptr) {
    return;
  }
  if (state->_recorder != nullptr) {
    evtrace::recorder_delete(state->_recorder);
  }
  thread->_event_tracing = nullptr;
  delete state;
}
