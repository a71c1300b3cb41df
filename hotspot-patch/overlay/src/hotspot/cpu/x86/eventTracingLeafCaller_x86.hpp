/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef CPU_X86_EVENTTRACINGLEAFCALLER_X86_HPP
#define CPU_X86_EVENTTRACINGLEAFCALLER_X86_HPP

#include "runtime/frame.hpp"

// The compiled code that has called a leaf entry, found from the entry's own frame pointer. That
// points to the caller's saved rbp; then come the return address and the caller's frame.
class EventTracingLeafCaller {
  intptr_t* const _sp;
  intptr_t* const _fp;
  const address _pc;

 public:
  explicit EventTracingLeafCaller(void* leaf_frame)
    : _sp(static_cast<intptr_t*>(leaf_frame) + frame::sender_sp_offset),
      _fp(static_cast<intptr_t**>(leaf_frame)[frame::link_offset]),
      _pc(static_cast<address*>(leaf_frame)[frame::return_addr_offset]) {}

  frame as_frame() const;
};

#endif // CPU_X86_EVENTTRACINGLEAFCALLER_X86_HPP
