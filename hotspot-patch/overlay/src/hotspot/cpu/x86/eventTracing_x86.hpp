/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef CPU_X86_EVENTTRACING_X86_HPP
#define CPU_X86_EVENTTRACING_X86_HPP

#include "asm/macroAssembler.hpp"
#include "evtrace/eventTracingMonitors.hpp"
#include "runtime/vm_version.hpp"

// C2 takes and releases an inflated monitor inline, even while threads are blocked on it. With
// tracing on, this sends it to slow_path, with ZF clear, for as long as the lock is armed.
// While it rests instead, a release is only counted.
inline void jump_if_traced(MacroAssembler* masm, Register monitor, ByteSize monitor_tag, Register tmp, Label& slow_path,
                           bool releasing = false) {
  if (!EnableEventTracing) {
    return;
  }
  Label done;
  if (!releasing && VM_Version::supports_3dnow_prefetch()) {
    // The owner is in the same cache line, and is written next.
    masm->prefetchw(Address(monitor, EventTracingMonitors::lock_offset() - monitor_tag));
  }
  masm->movptr(tmp, Address(monitor, EventTracingMonitors::lock_offset() - monitor_tag));
  masm->testptr(tmp, tmp);
  masm->jccb(Assembler::zero, done);
  masm->testb(Address(tmp, 0), EventTracingLock::armed_bit);
  masm->jcc(Assembler::notZero, slow_path);
  if (releasing) {
    masm->testb(Address(tmp, 0), EventTracingLock::resting_bit);
    masm->jccb(Assembler::zero, done);
    masm->cmpptr(Address(monitor, ObjectMonitor::recursions_offset() - monitor_tag), 0);
    masm->jccb(Assembler::notZero, done);
    // Without a successor, the release goes on to the runtime to wake one, and is counted there.
    masm->cmpptr(Address(monitor, ObjectMonitor::succ_offset() - monitor_tag), NULL_WORD);
    masm->jccb(Assembler::zero, done);
    masm->incrementl(Address(monitor, EventTracingMonitors::untraced_exits_offset() - monitor_tag));
  }
  masm->bind(done);
}

#endif // CPU_X86_EVENTTRACING_X86_HPP
