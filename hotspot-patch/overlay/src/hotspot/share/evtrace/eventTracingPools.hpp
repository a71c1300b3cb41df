/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGPOOLS_HPP
#define SHARE_EVTRACE_EVENTTRACINGPOOLS_HPP

#include "memory/allStatic.hpp"
#include "runtime/handles.hpp"

class ClassFileStream;
class InstanceKlass;
class Symbol;

// A pool of connections or the like is a program's class, so its hooks are woven in as it is loaded.
// They are in jdk.internal.vm.PoolHooks, which that class must reach whatever its loader and module.
class EventTracingPools : AllStatic {
  // Null unless event tracing is on.
  static Symbol* _hooks_name;

 public:
  // Once the other hooks in Java are ready.
  static void initialize();

  // What to parse in place of a class file. The name may be null. The result is in the resource area.
  static ClassFileStream* with_hooks(ClassFileStream* stream, const Symbol* name, bool is_hidden);

  // Whether a class is to be loaded from its class file, though an archive has it.
  static bool needs_class_file(const InstanceKlass* archived);

  // No loader of the program's is asked for the hooks, since it might refuse or count the request.
  static Handle loader_for(const Symbol* name, Handle loader) { return name == _hooks_name ? Handle() : loader; }

  static bool is_hooks(const InstanceKlass* klass);
};

#endif // SHARE_EVTRACE_EVENTTRACINGPOOLS_HPP
