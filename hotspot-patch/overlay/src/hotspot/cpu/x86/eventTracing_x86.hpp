/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef CPU_X86_EVENTTRACING_X86_HPP
#define CPU_X86_EVENTTRACING_X86_HPP

#include "asm/macroAssembler.hpp"
#include "evtrace/eventTracingMonitors.hpp"

// C2 takes and releases an inflated monitor inline, even while threads are blocked on it. With
// tracing on, this sends it to slow_path, with ZF clear, for as long as the lock is armed.
inline void jump_if_traced(MacroAssembler* masm, Register monitor, ByteSize monitor_tag, Register tmp, Label& slow_path) {
  if (!EnableEventTracing) {
    return;
  }
  Label never_contended;
  masm->movptr(tmp, Address(monitor, EventTracingMonitors::lock_offset() - monitor_tag));
  masm->testptr(tmp, tmp);
  masm->jccb(Assembler::zero, never_contended);
  masm->testb(Address(tmp, 0), EventTracingLock::armed_bit);
  masm->jcc(Assembler::notZero, slow_path);
  masm->bind(never_contended);
}

#endif // CPU_X86_EVENTTRACING_X86_HPP
