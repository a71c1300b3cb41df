/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACING_HPP
#define SHARE_EVTRACE_EVENTTRACING_HPP

#include "memory/allStatic.hpp"
#include "utilities/exceptions.hpp"

class Thread;

// Event tracing (-XX:+EnableEventTracing) records who waits for whom. Its state and policy are in
// a Rust library; the files in this directory only read the VM's structures for it.
//
// This class has the points in the life of the VM at which the tracer must act.
class EventTracing : AllStatic {
 public:
  // Once there is a heap, and before any Java code runs. Exits the VM if the configuration is bad.
  static void initialize();
  // Once the core classes are initialized.
  static void initialize_java_hooks(TRAPS);
  // Completes the trace. The VM thread must still be running.
  static void on_vm_shutdown(JavaThread* current);

  static void on_thread_destroy(Thread* thread);
  // Before the memory of a Method can be used for another.
  static void on_methods_freed();
};

#endif // SHARE_EVTRACE_EVENTTRACING_HPP
