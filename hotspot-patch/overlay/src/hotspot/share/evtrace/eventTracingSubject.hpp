/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGSUBJECT_HPP
#define SHARE_EVTRACE_EVENTTRACINGSUBJECT_HPP

#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingObject.hpp"
#include "oops/oopsHierarchy.hpp"

class frame;
class JavaThread;
class nmethod;

namespace evtrace {

// A platform or virtual thread that stands still, as the runtime is shown it. It is cheap to make,
// as most hooks never look at it, and it must not live across a safepoint.
class Subject {
  // Null for an unmounted virtual thread.
  JavaThread* _thread = nullptr;
  // Set only for an unmounted virtual thread.
  oop _unmounted = nullptr;
  // Where to start, if the thread has no last Java frame.
  const frame* _top = nullptr;
  // Compiled code that is still running, though its frame is gone.
  const nmethod* _returning = nullptr;
  address _returning_pc = nullptr;
  bool _unwalkable = false;
  bool _without_native_top = false;
  // Its frames are all in the heap.
  bool _frozen = false;
  Idle _idle = Idle::No;
  Object _blocker = Object(nullptr);

  static volatile uint64_t _epoch;

  Walk walk_frozen(rust::Slice<RawFrame> frames, size_t depth) const;
  Walk walk_mounted(rust::Slice<RawFrame> frames, size_t depth) const;

 public:
  Subject() = default;

  // Whatever runs on the thread: a virtual thread if one is mounted.
  static Subject running_on(JavaThread* thread);
  // The same, in a leaf call from the frame top.
  static Subject in_leaf(JavaThread* current, const frame* top);
  // A virtual thread that is mounted, but not yet thawed.
  static Subject resuming_on(JavaThread* current);
  static Subject unmounted(oop vthread);

  Subject& idle_in(Idle idle, oop blocker) {
    _idle = idle;
    _blocker = Object(blocker);
    return *this;
  }

  Subject& returning_from(const nmethod* code, address pc) {
    _returning = code;
    _returning_pc = pc;
    return *this;
  }

  Subject& unwalkable() {
    _unwalkable = true;
    return *this;
  }

  Subject& without_native_top() {
    _without_native_top = true;
    return *this;
  }

  uint64_t id() const;
  // Null while the thread attaches, and at its very end.
  oop thread_object() const;
  Idle idle() const { return _idle; }
  const Object* blocker() const { return _blocker.obj() == nullptr ? nullptr : &_blocker; }
  Walk walk(rust::Slice<RawFrame> frames, size_t depth) const;

  // Makes the runtime resolve walked frames anew.
  static void forget_methods();
};

} // namespace evtrace

#endif // SHARE_EVTRACE_EVENTTRACINGSUBJECT_HPP
