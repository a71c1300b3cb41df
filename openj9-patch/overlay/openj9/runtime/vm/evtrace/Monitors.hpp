/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#if !defined(EVTRACE_MONITORS_HPP_)
#define EVTRACE_MONITORS_HPP_

#include "Object.hpp"

namespace evtrace {

/* The handle of the runtime's state for a monitor, or zero if there is no room for one. */
U_32 track(J9ObjectMonitor *monitor, const Object &object);

/* The current thread has got the monitor, with a wait that is zero if it was not traced. */
void endWait(J9VMThread *currentThread, J9ObjectMonitor *monitor, U_32 wait);

} /* namespace evtrace */

#endif /* !defined(EVTRACE_MONITORS_HPP_) */
