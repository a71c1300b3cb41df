/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "cds/cdsConfig.hpp"
#include "classfile/symbolTable.hpp"
#include "classfile/systemDictionary.hpp"
#include "evtrace/eventTracing.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingMode.hpp"
#include "evtrace/eventTracingMonitors.hpp"
#include "evtrace/eventTracingPools.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "evtrace/eventTracingThread.hpp"
#include "oops/klass.hpp"
#include "oops/symbolHandle.hpp"
#include "runtime/arguments.hpp"
#include "runtime/globals_extension.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/java.hpp"
#include "runtime/vm_version.hpp"
#include "utilities/defaultStream.hpp"

const volatile uint32_t* EventTracingMode::_word = nullptr;

// The main class or jar, without the arguments, which may hold secrets.
static evtrace::Bytes program() {
  const char* command = Arguments::java_command();
  return command == nullptr ? evtrace::Bytes() : evtrace::bytes_of(command, strcspn(command, " "));
}

void EventTracing::initialize() {
  if (!EnableEventTracing) {
    if (EventTracingConfiguration != nullptr) {
      warning("EventTracingConfiguration has no effect without -XX:+EnableEventTracing");
    }
    return;
  }
  if (CDSConfig::is_dumping_heap()) {
    // An archived lock must not carry the handle that it had in this process.
    FLAG_SET_ERGO(EnableEventTracing, false);
    return;
  }
  if (!EventTracingMonitors::are_traceable()) {
    jio_fprintf(defaultStream::error_stream(), "evtrace: warning: monitors are not traced with LockingMode=%d\n", LockingMode);
  }

  stringStream jvm;
  jvm.print("%s %s", VM_Version::vm_name(), VM_Version::vm_release());
  evtrace::Text error;
  const evtrace::Reply reply = evtrace::initialize(evtrace::bytes_of(EventTracingConfiguration),
                                                   evtrace::bytes_of(jvm.base()), program(), error.room());
  if (!reply.ok) {
    jio_fprintf(defaultStream::error_stream(), "evtrace: %s\n", error.of(reply));
    vm_exit(1);
  }
  using evtrace::ModeBit;
  STATIC_ASSERT(EventTracingMode::locks_bit == uint32_t(ModeBit::Locks));
  STATIC_ASSERT(EventTracingMode::vm_locks_bit == uint32_t(ModeBit::VmLocks));
  STATIC_ASSERT(EventTracingMode::alloc_bit == uint32_t(ModeBit::Alloc));
  STATIC_ASSERT(EventTracingMode::compiler_bit == uint32_t(ModeBit::Compiler));
  EventTracingMode::_word = reinterpret_cast<const volatile uint32_t*>(evtrace::mode_address());
}

evtrace::Bytes evtrace::vm_refusal(Source) {
  return Bytes();
}

// With the flag off too: the compilers fold the hooks away only once their class is initialized,
// and the first unlock() must not have to load a class, perhaps on a full stack.
void EventTracing::initialize_java_hooks(TRAPS) {
  TempNewSymbol name = SymbolTable::new_symbol("jdk/internal/vm/LockHooks");
  Klass* hooks = SystemDictionary::resolve_or_fail(name, true, CHECK);
  hooks->initialize(CHECK);
  EventTracingPools::initialize();
}

void EventTracing::on_vm_shutdown(JavaThread* current) {
  if (EnableEventTracing) {
    HandleMark hm(current);
    ThreadToNativeFromVM ttn(current);
    evtrace::shut_down();
  }
}

void EventTracing::on_thread_destroy(Thread* thread) {
  EventTracingThread::destroy(thread);
}

void EventTracing::on_methods_freed() {
  if (EnableEventTracing) {
    evtrace::Subject::forget_methods();
  }
}
