/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGLOCK_HPP
#define SHARE_EVTRACE_EVENTTRACINGLOCK_HPP

#include "runtime/atomic.hpp"
#include "utilities/globalDefinitions.hpp"

// A view of the runtime's state for one contended lock. from_handle checks its layout.
class EventTracingLock {
  volatile uint32_t _word;
  uint32_t          _handle;
  volatile uint64_t _acquired_at;
  uint64_t          _runtime_only[6];
  // The releases that were not reported, since the lock rests. Only the lock's owner writes it.
  volatile uint32_t _unseen;

 public:
  static const size_t stride = 128;
  // In the first byte. While it is set, the lock's acquisitions and releases must be reported.
  static const int armed_bit = 1;
  // While it is set and the other is not, a thread that fails to get the lock must say so.
  static const int resting_bit = 2;

  // Null for the handle zero.
  static EventTracingLock* from_handle(uint32_t handle);

  // For the owner.
  void add_unseen(uint32_t releases) { Atomic::store(&_unseen, Atomic::load(&_unseen) + releases); }

  uint32_t handle() const { return _handle; }
  bool is_armed() const { return (Atomic::load(&_word) & armed_bit) != 0; }
  bool wants_probe() const { return (Atomic::load(&_word) & (armed_bit | resting_bit)) == resting_bit; }
  bool wants_acquisition() const { return is_armed() && Atomic::load(&_acquired_at) == 0; }
};

#endif // SHARE_EVTRACE_EVENTTRACINGLOCK_HPP
