/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: MIT
 */

#if !defined(EVTRACE_PARKS_HPP_)
#define EVTRACE_PARKS_HPP_

#include "Bridge.hpp"

namespace evtrace {

/* A virtual thread reports its parks from Java, so those of its carrier are then left out. */
void parking(J9VMThread *currentThread, bool virtualThread);
void unparked(J9VMThread *currentThread, bool virtualThread);

void wake(J9VMThread *currentThread, U_64 sleeper);

} /* namespace evtrace */

#endif /* !defined(EVTRACE_PARKS_HPP_) */
