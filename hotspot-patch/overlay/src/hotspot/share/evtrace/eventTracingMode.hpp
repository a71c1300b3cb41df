/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGMODE_HPP
#define SHARE_EVTRACE_EVENTTRACINGMODE_HPP

#include "memory/allStatic.hpp"
#include "runtime/atomic.hpp"

// A view of the runtime's word that says what is being recorded. EventTracing::initialize checks the bits.
class EventTracingMode : AllStatic {
  friend class EventTracing;

  enum Bit : uint32_t { locks_bit = 1, vm_locks_bit = 16, alloc_bit = 32, compiler_bit = 64 };

  // Null with the flag off.
  static const volatile uint32_t* _word;

  static bool has(Bit bit) { return _word != nullptr && (Atomic::load(_word) & bit) != 0; }

 public:
  static bool locks()    { return has(locks_bit); }
  static bool vm_locks() { return has(vm_locks_bit); }
  static bool alloc()    { return has(alloc_bit); }
  static bool compiler() { return has(compiler_bit); }
};

#endif // SHARE_EVTRACE_EVENTTRACINGMODE_HPP
