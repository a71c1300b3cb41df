/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGTHREAD_HPP
#define SHARE_EVTRACE_EVENTTRACINGTHREAD_HPP

#include "memory/allocation.hpp"
#include "runtime/atomic.hpp"
#include "runtime/javaThread.hpp"

class EventTracingCompilation;
class EventTracingInitMark;

namespace evtrace {
  struct Recorder;
}

// What the tracer keeps for a platform thread. Virtual threads use that of their carrier.
class EventTracingThread : public CHeapObj<mtTracing> {
  evtrace::Recorder* _recorder = nullptr;
  evtrace::Recorder* _mutex_recorder = nullptr;

  static EventTracingThread* create(Thread* thread);
  void create_recorder(Thread* current);

 public:
  // What the ticker wants of this thread. A time is that of the first unanswered request, or zero.
  struct SampleRequest {
    volatile uint64_t _as_owner_since = 0;
    volatile uint64_t _if_anonymous_owner_since = 0;
    volatile uint32_t _method_ticks = 0;
    // A handshake is on its way.
    volatile bool _pending = false;
  };

  struct KnownName {
    uint64_t _id = 0;
    bool _is_virtual = false;
    char _text[64];
  };

  static const uint64_t undrawn = UINT64_MAX;

  // The innermost class whose init lock this thread is dealing with.
  const EventTracingInitMark* _init_mark = nullptr;
  // A monitor was released in a leaf call, whose caller's frame is needed to record that.
  bool _exited_in_leaf = false;
  bool _in_mutex_hook = false;
  // The thread's count of allocated bytes beyond which an object is a sample.
  uint64_t _next_allocation_sample = undrawn;
  EventTracingCompilation* _compilation = nullptr;
  SampleRequest _sample_request;
  KnownName _known_name;

  static EventTracingThread* of_or_null(const Thread* thread) { return Atomic::load_acquire(&thread->_event_tracing); }

  // For the thread itself, or for one that keeps it from ending.
  static EventTracingThread* of(Thread* thread) {
    EventTracingThread* const state = of_or_null(thread);
    return state != nullptr ? state : create(thread);
  }

  static evtrace::Recorder& recorder(Thread* current) {
    EventTracingThread* const state = of(current);
    if (state->_recorder == nullptr) {
      state->create_recorder(current);
    }
    return *state->_recorder;
  }

  // For the hooks in Mutex, which can run while the other recorder is in use.
  static evtrace::Recorder& mutex_recorder(Thread* current);

  // The id in the trace of whatever runs on the thread. It touches no oop.
  static uint64_t id_of(Thread* thread);

  static void destroy(Thread* thread);
};

#endif // SHARE_EVTRACE_EVENTTRACINGTHREAD_HPP
