/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGMODE_HPP
#define SHARE_EVTRACE_EVENTTRACINGMODE_HPP

#include "memory/allStatic.hpp"
#include "runtime/atomic.hpp"

// A view of the runtime's word that says what is being recorded. See Mode on the Rust side.
class EventTracingMode : AllStatic {
  friend class EventTracing;

  // Null with the flag off.
  static const volatile uint32_t* _word;

  static bool has(uint32_t bit) { return _word != nullptr && (Atomic::load(_word) & bit) != 0; }

 public:
  static bool locks()    { return has(1); }
  static bool vm_locks() { return has(16); }
  static bool alloc()    { return has(32); }
  static bool compiler() { return has(64); }
};

#endif // SHARE_EVTRACE_EVENTTRACINGMODE_HPP
