/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "evtrace/eventTracingAllocations.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "gc/shared/collectedHeap.hpp"
#include "gc/shared/gcId.hpp"
#include "gc/shared/threadLocalAllocBuffer.inline.hpp"
#include "gc/shared/tlab_globals.hpp"
#include "memory/universe.hpp"
#include "runtime/thread.inline.hpp"

using evtrace::Subject;

static uint64_t allocated_bytes(JavaThread* current) {
  return current->allocated_bytes() + (UseTLAB ? current->tlab().used_bytes() : 0);
}

void EventTracingAllocations::count(JavaThread* current, oop obj, size_t words, bool in_tlab) {
  evtrace::Recorder& recorder = EventTracingThread::recorder(current);
  uint64_t& next_sample = EventTracingThread::of(current)->_next_allocation_sample;
  const uint64_t size = words * HeapWordSize;
  const uint64_t allocated = allocated_bytes(current);
  if (next_sample == EventTracingThread::undrawn) {
    next_sample = allocated - size + recorder.bytes_until_sample();
  }
  if (allocated <= next_sample) {
    return;
  }
  next_sample = allocated + recorder.bytes_until_sample();
  Subject subject = Subject::running_on(current);
  // A chunk is allocated in the middle of freezing, when the frames are neither here nor there.
  recorder.sample_allocation(obj->is_stackChunk() ? subject.unwalkable() : subject, evtrace::Object(obj), size, in_tlab);
}

void EventTracingAllocations::shorten_tlab(JavaThread* current) {
  if (!UseTLAB) {
    return;
  }
  ThreadLocalAllocBuffer& tlab = current->tlab();
  const uint64_t next_sample = EventTracingThread::of(current)->_next_allocation_sample;
  const uint64_t allocated = allocated_bytes(current);
  const bool is_drawn = next_sample != EventTracingThread::undrawn && next_sample >= allocated;
  const size_t words = is_drawn ? (next_sample - allocated) / HeapWordSize : 0;
  if (words < tlab.free()) {
    tlab.set_sampling_point(tlab.top() + words);
  }
}

void EventTracingAllocations::restart(JavaThread* thread) {
  if (EventTracingThread* const state = EventTracingThread::of_or_null(thread)) {
    state->_next_allocation_sample = EventTracingThread::undrawn;
  }
  if (UseTLAB) {
    thread->tlab().set_sampling_point(thread->tlab().top());
  }
}

// Not total_collections(), which Shenandoah does not keep, and which counts G1's remark as a collection of its own.
uint32_t evtrace::vm_collections_begun() {
  return GCId::peek();
}

uint64_t evtrace::vm_whole_heap_age() {
  return Universe::heap()->millis_since_last_whole_heap_examined() * NANOSECS_PER_MILLISEC;
}
