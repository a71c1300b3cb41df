/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGSAMPLER_HPP
#define SHARE_EVTRACE_EVENTTRACINGSAMPLER_HPP

#include "memory/allStatic.hpp"

class JavaThread;

// Samples of running methods and of the owners of locks. The runtime's ticker asks for them with
// asynchronous handshakes, so each thread walks its own stack, and no other is stopped.
class EventTracingSampler : AllStatic {
 public:
  // A virtual thread runs again. No handshake could reach it while it was unmounted.
  static void remounted(JavaThread* current);
};

#endif // SHARE_EVTRACE_EVENTTRACINGSAMPLER_HPP
