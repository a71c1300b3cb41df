/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGPARKS_HPP
#define SHARE_EVTRACE_EVENTTRACINGPARKS_HPP

#include "memory/allStatic.hpp"
#include "oops/oopsHierarchy.hpp"
#include "runtime/globals.hpp"

class JavaThread;

// The hooks for parks. They are called in VM state, and reach no safepoint.
class EventTracingParks : AllStatic {
  static bool wanted_by_runtime();

 public:
  static bool wanted() { return EnableEventTracing && wanted_by_runtime(); }

  // A virtual thread reports its parks from Java, so those of its carrier are then left out.
  static void parking(JavaThread* current);
  static void unparked(JavaThread* current);

  static void wake(JavaThread* current, int64_t sleeper);
  static void wake(JavaThread* current, oop sleeper);
};

#endif // SHARE_EVTRACE_EVENTTRACINGPARKS_HPP
