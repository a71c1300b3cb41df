/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "ci/ciInstanceKlass.hpp"
#include "ci/ciMethod.hpp"
#include "ci/ciSymbol.hpp"
#include "compiler/abstractCompiler.hpp"
#include "compiler/compilerEvent.hpp"
#include "compiler/compileTask.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingCompilation.hpp"
#include "evtrace/eventTracingMode.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "oops/method.inline.hpp"
#include "utilities/ticks.hpp"
#ifdef COMPILER2
#include "opto/callnode.hpp"
#endif

using evtrace::bytes_of;
using evtrace::MethodName;

static MethodName name_of(const Method* method) {
  return MethodName{bytes_of(method->klass_name()), bytes_of(method->name())};
}

static MethodName name_of(ciMethod* method) {
  if (method->is_loaded()) {
    return name_of(method->get_Method());
  }
  return MethodName{bytes_of(method->holder()->name()->as_utf8()), bytes_of(method->name()->as_utf8())};
}

// Zero if the method has no line numbers.
static uint32_t line_of(const Method* method, int bci) {
  return uint32_t(MAX2(method->line_number_from_bci(bci), 0));
}

EventTracingCompilation* EventTracingCompilation::current() {
  const EventTracingThread* const state = EnableEventTracing ? EventTracingThread::of_or_null(Thread::current()) : nullptr;
  return state == nullptr ? nullptr : state->_compilation;
}

EventTracingCompilation::EventTracingCompilation(JavaThread* current, CompileTask* task) :
    _current(current), _task(EventTracingMode::compiler() ? task : nullptr), _start(_task == nullptr ? 0 : os::javaTimeNanos()) {
  if (_task != nullptr) {
    // Made now, while the thread is in the VM.
    EventTracingThread::recorder(_current);
    EventTracingThread::of(_current)->_compilation = this;
  }
}

EventTracingCompilation::~EventTracingCompilation() {
  if (_task != nullptr) {
    EventTracingThread::of(_current)->_compilation = nullptr;
  }
}

void EventTracingCompilation::finished(const char* failure_reason) const {
  if (_task != nullptr) {
    const AbstractCompiler* const compiler = _task->compiler();
    EventTracingThread::recorder(_current).compiled(evtrace::Compiled{
      uint32_t(_task->compile_id()), bytes_of(compiler == nullptr ? "none" : _task->compiler()->name()),
      uint32_t(_task->comp_level()), name_of(_task->method()), _task->osr_bci() != InvocationEntryBci,
      _start, _task->is_success(), bytes_of(failure_reason)});
  }
}

void EventTracingCompilation::begin_phase(const char* name) {
  EventTracingCompilation* const compilation = current();
  if (compilation != nullptr && compilation->_level++ < max_level) {
    compilation->_phases[compilation->_level - 1] = Phase{name, uint64_t(os::javaTimeNanos())};
  }
}

void EventTracingCompilation::end_phase() {
  EventTracingCompilation* const compilation = current();
  if (compilation != nullptr && --compilation->_level < max_level) {
    const Phase& phase = compilation->_phases[compilation->_level];
    EventTracingThread::recorder(compilation->_current).phase(compilation->_task->compile_id(), bytes_of(phase._name),
                                                              compilation->_level, phase._start);
  }
}

void EventTracingCompilation::inlining(ciMethod* caller, int bci, ciMethod* callee, bool inlined, const char* reason) {
  if (const EventTracingCompilation* const compilation = current()) {
    const uint32_t line = caller->is_loaded() ? line_of(caller->get_Method(), bci) : 0;
    const evtrace::Decision decision{name_of(caller), uint32_t(MAX2(bci, 0)), line, name_of(callee), inlined, bytes_of(reason)};
    EventTracingThread::recorder(compilation->_current).inlining(compilation->_task->compile_id(), decision);
  }
}

#ifdef COMPILER2
void EventTracingCompilation::inlining(const JVMState* caller, ciMethod* callee, bool inlined, const char* reason) {
  // C2 also prints remarks on a decision. They come with no text, or with an indented one.
  if (caller != nullptr && caller->has_method() && callee != nullptr && reason != nullptr && reason[0] != ' ') {
    inlining(caller->method(), caller->bci(), callee, inlined, reason);
  }
}
#endif

int EventTracingCompilation::jvmci_phase_registered(const char* name, int phase) {
  if (EnableEventTracing) {
    evtrace::register_phase(phase, bytes_of(name));
  }
  return phase;
}

void EventTracingCompilation::jvmci_phase(JavaThread* current, int compile_id, int phase, int level, jlong start) {
  if (!EventTracingMode::compiler()) {
    return;
  }
  const jlong ticks = MAX2<jlong>(CompilerEvent::ticksNow() - start, 0);
  const bool fast_clock = false JFR_ONLY(|| JfrTime::is_ft_enabled());
  const uint64_t nanos = fast_clock ? FastUnorderedElapsedCounterSource::nanoseconds(ticks) : ElapsedCounterSource::nanoseconds(ticks);
  const uint64_t now = os::javaTimeNanos();
  EventTracingThread::recorder(current).numbered_phase(compile_id, phase, MAX2(level, 0), now - MIN2(nanos, now));
}

void EventTracingCompilation::jvmci_inlining(JavaThread* current, int compile_id, const Method* caller, int bci,
                                             const Method* callee, bool inlined, const char* reason) {
  if (caller != nullptr && callee != nullptr) {
    const uint32_t line = line_of(caller, bci);
    const evtrace::Decision decision{name_of(caller), uint32_t(MAX2(bci, 0)), line, name_of(callee), inlined, bytes_of(reason)};
    EventTracingThread::recorder(current).inlining(compile_id, decision);
  }
}
