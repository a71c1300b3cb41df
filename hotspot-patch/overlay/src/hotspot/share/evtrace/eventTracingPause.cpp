/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingMode.hpp"
#include "evtrace/eventTracingPause.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "runtime/os.hpp"
#include "runtime/vmOperation.hpp"

// The collectors' operations have no common base class, but their names tell them.
static bool belongs_to_collector(const char* operation) {
  static const char* const prefixes[] = { "CollectFor", "G1", "Parallel", "Serial", "Shenandoah", "ZMark", "ZRelocate" };
  for (const char* prefix : prefixes) {
    if (strncmp(operation, prefix, strlen(prefix)) == 0) {
      return true;
    }
  }
  return false;
}

EventTracingPause::EventTracingPause() : _start(EventTracingMode::locks() ? os::javaTimeNanos() : 0) {}

void EventTracingPause::ending(const VM_Operation* operation) const {
  if (_start != 0) {
    const char* const name = operation->name();
    EventTracingThread::recorder(Thread::current()).pause(_start, evtrace::bytes_of(name), belongs_to_collector(name));
  }
}
