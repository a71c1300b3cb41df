/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGCOMPILATION_HPP
#define SHARE_EVTRACE_EVENTTRACINGCOMPILATION_HPP

#include "memory/allocation.hpp"

class ciMethod;
class CompileTask;
class JavaThread;
class JVMState;
class Method;

// Spans a compilation. The static hooks apply to that of the current thread, and work in native state.
class EventTracingCompilation : public StackObj {
  struct Phase {
    const char* _name;
    uint64_t _start;
  };
  static const uint max_level = 32;

  JavaThread* const _current;
  // Null if the compilation is not traced.
  CompileTask* const _task;
  const uint64_t _start;
  Phase _phases[max_level];
  uint _level = 0;

  static EventTracingCompilation* current();

 public:
  EventTracingCompilation(JavaThread* current, CompileTask* task);
  ~EventTracingCompilation();

  // The reason is null if the compiler gave none.
  void finished(const char* failure_reason) const;

  // C1 and C2. A name must last until its phase ends.
  static void begin_phase(const char* name);
  static void end_phase();
  static void inlining(ciMethod* caller, int bci, ciMethod* callee, bool inlined, const char* reason);
  static void inlining(const JVMState* caller, ciMethod* callee, bool inlined, const char* reason);

  // JVMCI compilers, which may report from any thread. A start is on the clock of CompilerEvent::ticksNow().
  static int jvmci_phase_registered(const char* name, int phase);
  static void jvmci_phase(JavaThread* current, int compile_id, int phase, int level, jlong start);
  static void jvmci_inlining(JavaThread* current, int compile_id, const Method* caller, int bci, const Method* callee,
                             bool inlined, const char* reason);
};

#endif // SHARE_EVTRACE_EVENTTRACINGCOMPILATION_HPP
