/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "cds/cdsConfig.hpp"
#include "classfile/classFileStream.hpp"
#include "classfile/classLoaderData.inline.hpp"
#include "classfile/classLoaderDataGraph.hpp"
#include "classfile/symbolTable.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "evtrace/eventTracingPools.hpp"
#include "memory/allocation.hpp"
#include "memory/iterator.hpp"
#include "oops/instanceKlass.hpp"
#include "runtime/globals.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/mutexLocker.hpp"

using evtrace::Bytes;
using evtrace::bytes_of;

Symbol* EventTracingPools::_hooks_name = nullptr;

void EventTracingPools::initialize() {
  if (EnableEventTracing) {
    _hooks_name = SymbolTable::new_permanent_symbol("jdk/internal/vm/PoolHooks");
  }
}

ClassFileStream* EventTracingPools::with_hooks(ClassFileStream* stream, const Symbol* name, bool is_hidden) {
  if (_hooks_name == nullptr || is_hidden || stream->length() == 0) {
    return stream;
  }
  const Bytes class_file(stream->buffer(), stream->length());
  if (!evtrace::is_pool(bytes_of(name), class_file)) {
    return stream;
  }
  if (CDSConfig::is_dumping_archive()) {
    // A run without event tracing could not link what the archive would then have.
    evtrace::pool_unwoven(bytes_of(name), class_file, bytes_of("this JVM archives its classes; trace another run"));
    return stream;
  }
  for (size_t room = 2 * class_file.size();;) {
    u1* const woven = NEW_RESOURCE_ARRAY(u1, room);
    const size_t length = evtrace::weave_pool(bytes_of(name), class_file, rust::Slice<uint8_t>(woven, room));
    if (length <= room) {
      return length == 0 ? stream : new ClassFileStream(woven, checked_cast<int>(length), stream->source());
    }
    room = length;
  }
}

bool EventTracingPools::needs_class_file(const InstanceKlass* archived) {
  if (_hooks_name == nullptr || archived->is_hidden() || !evtrace::is_pool(bytes_of(archived->name()), Bytes())) {
    return false;
  }
  if (CDSConfig::is_using_aot_linked_classes()) {
    // The VM would exit, as the other classes in the cache are linked to this very one.
    evtrace::pool_unwoven(bytes_of(archived->name()), Bytes(),
                          bytes_of("the AOT cache has it linked; run without the cache, or use the agent"));
    return false;
  }
  return !CDSConfig::is_dumping_archive();
}

bool EventTracingPools::is_hooks(const InstanceKlass* klass) {
  return klass->name() == _hooks_name && klass->class_loader_data()->is_boot_class_loader_data();
}

class FindDottedName : public KlassClosure {
  const Bytes _name;
  bool _found = false;

 public:
  explicit FindDottedName(Bytes name) : _name(name) {}

  bool found() const { return _found; }

  void do_klass(Klass* klass) override {
    const Bytes own = bytes_of(klass->name());
    bool same = own.size() == _name.size();
    for (size_t i = 0; same && i < own.size(); i++) {
      same = own[i] == _name[i] || (_name[i] == '.' && (own[i] == '/' || own[i] == '$'));
    }
    _found |= same;
  }
};

bool evtrace::vm_has_class(Bytes name) {
  JavaThread* const current = JavaThread::current();
  ThreadInVMfromNative tiv(current);
  HandleMark hm(current);
  FindDottedName search(name);
  MutexLocker ml(current, ClassLoaderDataGraph_lock);
  ClassLoaderDataGraph::classes_do(&search);
  return search.found();
}
