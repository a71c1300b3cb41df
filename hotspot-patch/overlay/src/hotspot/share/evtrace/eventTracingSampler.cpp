/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

// Samples of running methods and of the owners of locks. The runtime's ticker asks for them with
// asynchronous handshakes, so each thread walks its own stack, and no other is stopped.

#include "code/codeCache.hpp"
#include "compiler/compilerDefinitions.inline.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/frame.inline.hpp"
#include "runtime/globals_extension.hpp"
#include "runtime/handshake.hpp"
#include "runtime/javaThread.inline.hpp"
#include "runtime/lockStack.inline.hpp"
#include "runtime/nonJavaThread.hpp"
#include "runtime/safepoint.hpp"
#include "runtime/threadSMR.inline.hpp"

using evtrace::Subject;
using evtrace::WantedOwner;

// A waiter inflates a fast-locked object without knowing its owner, who finds out at the exit.
static bool is_anonymous_owner(JavaThread* current) {
  class FindMonitor : public OopClosure {
   public:
    bool _found = false;
    void do_oop(oop* p) override { _found |= (*p)->mark().has_monitor(); }
    void do_oop(narrowOop* p) override { ShouldNotReachHere(); }
  } find;
  current->lock_stack().oops_do(&find);
  return find._found;
}

// A thread has at most one of these outstanding. What it asks for is in the thread's SampleRequest.
class EventTracingHandshake : public AsyncHandshakeClosure {
  const uint64_t _safepoint_id;

  Subject interrupted(JavaThread* current) const;

 public:
  explicit EventTracingHandshake(uint64_t safepoint_id) : AsyncHandshakeClosure("EventTracingSample"), _safepoint_id(safepoint_id) {}

  void do_thread(Thread* thread) override;
};

// Compiled code polls at a return only once its frame is gone. That method was the one running.
Subject EventTracingHandshake::interrupted(JavaThread* current) const {
  Subject subject = Subject::running_on(current);
  if (!current->has_last_Java_frame() || current->is_at_poll_safepoint() || !current->last_frame().is_safepoint_blob_frame()) {
    return subject;
  }
  // With no frame to keep it, the code may have been unloaded after a safepoint.
  if (SafepointSynchronize::safepoint_id() != _safepoint_id) {
    return subject.unwalkable();
  }
  return subject.returning_from(CodeCache::find_nmethod(current->saved_exception_pc()), current->saved_exception_pc());
}

void EventTracingHandshake::do_thread(Thread* thread) {
  JavaThread* const current = JavaThread::cast(thread);
  EventTracingThread::SampleRequest& request = EventTracingThread::of(current)->_sample_request;
  Atomic::release_store_fence(&request._pending, false);
  const uint32_t method_ticks = Atomic::xchg(&request._method_ticks, 0u);
  const uint64_t as_owner = Atomic::xchg(&request._as_owner_since, uint64_t(0));
  const uint64_t if_anonymous = Atomic::xchg(&request._if_anonymous_owner_since, uint64_t(0));

  evtrace::Recorder& recorder = EventTracingThread::recorder(current);
  Subject subject = interrupted(current);
  if (as_owner != 0 || (if_anonymous != 0 && is_anonymous_owner(current))) {
    recorder.sample_owner(subject, as_owner != 0 ? as_owner : if_anonymous);
  }
  if (method_ticks != 0) {
    // There is no poll on the way into a native method, so it was its caller that the ticks found.
    recorder.sample_method(subject.without_native_top(), method_ticks);
  }
}

bool evtrace::vm_may_be_unnamed_owner() {
  return is_anonymous_owner(JavaThread::current());
}

// The low-latency collectors make the same choice. With Serial and Parallel, C2 leaves counted loops without a poll.
void evtrace::vm_add_polls_to_loops() {
#ifdef COMPILER2
  if (!UseCountedLoopSafepoints && FLAG_IS_DEFAULT(UseCountedLoopSafepoints) && FLAG_IS_DEFAULT(LoopStripMiningIter)) {
    FLAG_SET_DEFAULT(UseCountedLoopSafepoints, true);
    FLAG_SET_DEFAULT(LoopStripMiningIter, 1000);
  }
#endif
}

bool evtrace::vm_polls_in_loops() {
  return COMPILER2_PRESENT(UseCountedLoopSafepoints ||) !CompilerConfig::is_c2_enabled();
}

class EventTracingTicker : public NamedThread {
 public:
  EventTracingTicker() { set_name("evtrace ticker"); }

  const char* type_name() const override { return "EventTracingTicker"; }
  void run() override { evtrace::run_ticker(); }
};

bool evtrace::vm_start_ticker() {
  EventTracingTicker* const ticker = new EventTracingTicker();
  if (!os::create_thread(ticker, os::os_thread)) {
    delete ticker;
    return false;
  }
  os::start_thread(ticker);
  return true;
}

static WantedOwner* find_owner(rust::Slice<WantedOwner> sorted, uint32_t id) {
  size_t low = 0;
  for (size_t high = sorted.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    sorted[middle].id < id ? low = middle + 1 : high = middle;
  }
  return low < sorted.size() && sorted[low].id == id ? &sorted[low] : nullptr;
}

// The threads run on meanwhile. A stale view costs a sample, or takes one that nothing uses.
void evtrace::vm_request_samples(bool methods, rust::Slice<WantedOwner> owners, bool unnamed_owner) {
  const uint64_t now = os::javaTimeNanos();
  const uint64_t safepoint_id = SafepointSynchronize::safepoint_id();
  OrderAccess::loadload();
  ThreadsListHandle threads;
  for (JavaThread* thread : *threads.list()) {
    const bool runs_java = methods && thread->thread_state() == _thread_in_Java;
    WantedOwner* const owner = find_owner(owners, uint32_t(thread->monitor_owner_id()));
    const bool suspect = unnamed_owner && !thread->lock_stack().is_empty();
    if ((!runs_java && owner == nullptr && !suspect) || thread->is_exiting()) {
      continue;
    }
    EventTracingThread::SampleRequest& request = EventTracingThread::of(thread)->_sample_request;
    if (runs_java) {
      Atomic::inc(&request._method_ticks);
    }
    if (owner != nullptr) {
      owner->found = true;
      Atomic::cmpxchg(&request._as_owner_since, uint64_t(0), now);
    } else if (suspect) {
      Atomic::cmpxchg(&request._if_anonymous_owner_since, uint64_t(0), now);
    }
    if (!Atomic::cmpxchg(&request._pending, false, true)) {
      Handshake::execute(new EventTracingHandshake(safepoint_id), thread);
    }
  }
}
