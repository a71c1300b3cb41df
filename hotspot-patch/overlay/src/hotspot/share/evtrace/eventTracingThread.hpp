/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGTHREAD_HPP
#define SHARE_EVTRACE_EVENTTRACINGTHREAD_HPP

#include "memory/allocation.hpp"
#include "runtime/javaThread.hpp"

class EventTracingInitMark;

namespace evtrace {
  struct Recorder;
}

// What the tracer keeps for a platform thread. Virtual threads use that of their carrier.
class EventTracingThread : public CHeapObj<mtTracing> {
  evtrace::Recorder* _recorder = nullptr;

 public:
  // The innermost class whose init lock this thread is dealing with.
  const EventTracingInitMark* _init_mark = nullptr;
  // A monitor was released in a leaf call, whose caller's frame is needed to record that.
  bool _exited_in_leaf = false;

  static EventTracingThread* of_or_null(const Thread* thread) { return thread->_event_tracing; }

  static EventTracingThread* of(JavaThread* current) {
    if (current->_event_tracing == nullptr) {
      current->_event_tracing = new EventTracingThread();
    }
    return current->_event_tracing;
  }

  static evtrace::Recorder& recorder(JavaThread* current) {
    EventTracingThread* const state = of(current);
    if (state->_recorder == nullptr) {
      state->create_recorder(current);
    }
    return *state->_recorder;
  }

  static void destroy(Thread* thread);

 private:
  void create_recorder(JavaThread* current);
};

#endif // SHARE_EVTRACE_EVENTTRACINGTHREAD_HPP
