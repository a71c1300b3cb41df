/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGDCMD_HPP
#define SHARE_EVTRACE_EVENTTRACINGDCMD_HPP

#include "memory/allStatic.hpp"

// The diagnostic commands EventTracing.start, .dump, .stop and .status.
class EventTracingDCmds : AllStatic {
 public:
  static void register_all();
};

#endif // SHARE_EVTRACE_EVENTTRACINGDCMD_HPP
