/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#if !defined(EVTRACE_PARKS_HPP_)
#define EVTRACE_PARKS_HPP_

#include "Bridge.hpp"

namespace evtrace {

void wake(J9VMThread *currentThread, U_64 sleeper);

} /* namespace evtrace */

#endif /* !defined(EVTRACE_PARKS_HPP_) */
