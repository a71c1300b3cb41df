/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "eventTracingLeafCaller_x86.hpp"
#include "runtime/frame.inline.hpp"

frame EventTracingLeafCaller::as_frame() const {
  return frame(_sp, _fp, _pc);
}
