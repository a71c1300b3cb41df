/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGALLOCATIONS_HPP
#define SHARE_EVTRACE_EVENTTRACINGALLOCATIONS_HPP

#include "evtrace/eventTracingMode.hpp"
#include "oops/oopsHierarchy.hpp"

class JavaThread;

// Samples allocations. As for JVMTI's sampler, the end of a TLAB is brought forward to the next
// sample, so that inline allocation calls the VM there. The two samplers share no other state.
class EventTracingAllocations : AllStatic {
  static void count(JavaThread* current, oop obj, size_t words, bool in_tlab);
  static void shorten_tlab(JavaThread* current);

 public:
  // Before an agent is told of the object, since that may allocate. It reaches no safepoint.
  static void allocated(JavaThread* current, oop obj, size_t words, bool in_tlab) {
    if (EventTracingMode::alloc()) {
      count(current, obj, words, in_tlab);
    }
  }

  // After JVMTI's sampler has set its own point. The nearer of the two stays.
  static void set_sampling_point(JavaThread* current) {
    if (EventTracingMode::alloc()) {
      shorten_tlab(current);
    }
  }

  // In a safepoint: makes the thread's next allocation come to the VM, and draw a new distance.
  static void restart(JavaThread* thread);
};

#endif // SHARE_EVTRACE_EVENTTRACINGALLOCATIONS_HPP
