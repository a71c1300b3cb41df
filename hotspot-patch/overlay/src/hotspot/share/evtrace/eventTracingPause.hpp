/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGPAUSE_HPP
#define SHARE_EVTRACE_EVENTTRACINGPAUSE_HPP

#include "memory/allocation.hpp"

class VM_Operation;

// Times a safepoint, on the VM thread. Make it before the threads are stopped.
class EventTracingPause : public StackObj {
  // Zero if nothing is being recorded.
  const uint64_t _start;

 public:
  EventTracingPause();

  // Before the threads go on, so that the event comes before the ends of their waits.
  void ending(const VM_Operation* operation) const;
};

#endif // SHARE_EVTRACE_EVENTTRACINGPAUSE_HPP
