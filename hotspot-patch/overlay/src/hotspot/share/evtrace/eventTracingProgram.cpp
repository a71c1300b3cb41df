/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

// Classes and code, from which the runtime reads the names of locks. Nothing here takes a lock,
// resolves a constant or reaches a safepoint. A class handle is an InstanceKlass*.

#include "classfile/classLoaderData.hpp"
#include "classfile/dictionary.hpp"
#include "evtrace/eventTracingBridge.hpp"
#include "interpreter/bytecodes.hpp"
#include "oops/constantPool.inline.hpp"
#include "oops/cpCache.inline.hpp"
#include "oops/fieldStreams.inline.hpp"
#include "oops/instanceKlass.inline.hpp"
#include "oops/method.inline.hpp"
#include "oops/resolvedFieldEntry.hpp"
#include "oops/resolvedIndyEntry.hpp"
#include "oops/resolvedMethodEntry.hpp"
#include "runtime/handles.inline.hpp"
#include "utilities/bytes.hpp"

namespace evtrace {

static InstanceKlass* klass_of(size_t handle) { return reinterpret_cast<InstanceKlass*>(handle); }
static Method* method_of(size_t handle)       { return reinterpret_cast<Method*>(handle); }
static size_t handle_of(const void* metadata) { return reinterpret_cast<size_t>(metadata); }

Declaration class_declaration(const Subject&, size_t handle) {
  const InstanceKlass* const klass = klass_of(handle);
  Declaration declaration{};
  declaration.name = bytes_of(klass->name());
  declaration.flags = klass->access_flags().as_unsigned_short();
  declaration.class_handle = handle_of(klass->super());
  return declaration;
}

template <typename T>
static size_t handle_at(const Array<T>* array, size_t index) {
  return index < size_t(array->length()) ? handle_of(array->at(int(index))) : 0;
}

size_t class_interface(size_t handle, size_t index) {
  return handle_at(klass_of(handle)->local_interfaces(), index);
}

size_t class_method(size_t handle, size_t index) {
  return handle_at(klass_of(handle)->methods(), index);
}

static bool is_spelled(const Symbol* symbol, Bytes text) {
  return symbol->equals(reinterpret_cast<const char*>(text.data()), int(text.size()));
}

bool class_field(size_t handle, Bytes name, Bytes descriptor, uint16_t& flags) {
  for (JavaFieldStream field(klass_of(handle)); !field.done(); field.next()) {
    if (is_spelled(field.name(), name) && is_spelled(field.signature(), descriptor)) {
      flags = field.access_flags().as_unsigned_short();
      return true;
    }
  }
  return false;
}

size_t class_subtypes(size_t handle, rust::Slice<size_t> subtypes) {
  const size_t unknown = subtypes.size() + 1;
  size_t count = 0;
  // An interface knows the class that implements it only while that is one, and otherwise names itself.
  InstanceKlass* const top = klass_of(handle)->is_interface() ? klass_of(handle)->implementor() : klass_of(handle);
  if (top == nullptr || top->is_interface()) {
    return unknown;
  }
  for (ClassHierarchyIterator below(top); !below.done(); below.next()) {
    if (count == subtypes.size() || !below.klass()->is_instance_klass()) {
      return unknown;
    }
    if (below.klass() != klass_of(handle)) {
      subtypes.data()[count++] = handle_of(below.klass());
    }
  }
  return count;
}

Declaration method_declaration(const Subject&, size_t handle) {
  const Method* const method = method_of(handle);
  Declaration declaration{};
  declaration.name = bytes_of(method->name());
  declaration.descriptor = bytes_of(method->signature());
  declaration.flags = method->access_flags().as_unsigned_short();
  declaration.class_handle = handle_of(method->method_holder());
  // Until its class is linked, another thread may be rewriting the code.
  declaration.code_bytes = method->method_holder()->is_linked() ? method->code_size() : 0;
  return declaration;
}

void method_code(size_t handle, rust::Slice<uint8_t> code) {
  Method* const method = method_of(handle);
  memcpy(code.data(), method->code_base(), code.size());
  for (int bci = 0; bci < method->code_size(); bci += Bytecodes::java_length_at(method, method->bcp_from(bci))) {
    code.data()[bci] = uint8_t(method->java_code_at(bci));
  }
}

// Linking has replaced the index of each constant with one into the cache.
static int constant_at(const Method* method, int bci) {
  ConstantPool* const pool = method->constants();
  const address operand = method->bcp_from(bci) + 1;
  const Bytecodes::Code code = method->java_code_at(bci);
  if (code == Bytecodes::_invokedynamic) {
    return pool->resolved_indy_entry_at(::Bytes::get_native_u4(operand))->constant_pool_index();
  }
  const int index = ::Bytes::get_native_u2(operand);
  return Bytecodes::is_invoke(code) ? pool->resolved_method_entry_at(index)->constant_pool_index()
                                    : pool->resolved_field_entry_at(index)->constant_pool_index();
}

// Compiled code may use a class whose constant is not resolved.
static const Klass* class_if_loaded(ConstantPool* pool, int index) {
  if (pool->tag_at(index).is_klass()) {
    return pool->resolved_klass_at(index);
  }
  Dictionary* const dictionary = pool->pool_holder()->class_loader_data()->dictionary();
  return dictionary == nullptr ? nullptr : dictionary->find_class(Thread::current(), pool->klass_name_at(index));
}

Declaration method_reference(const Subject&, size_t handle, size_t offset) {
  ConstantPool* const pool = method_of(handle)->constants();
  const int constant = constant_at(method_of(handle), int(offset));
  Declaration declaration{};
  declaration.name = bytes_of(pool->uncached_name_ref_at(constant));
  declaration.descriptor = bytes_of(pool->uncached_signature_ref_at(constant));
  if (pool->tag_at(constant).is_field_or_method()) {
    const int index = pool->uncached_klass_ref_index_at(constant);
    const Klass* const klass = class_if_loaded(pool, index);
    declaration.class_name = bytes_of(pool->klass_name_at(index));
    declaration.class_handle = klass != nullptr && klass->is_instance_klass() ? handle_of(klass) : 0;
  }
  return declaration;
}

} // namespace evtrace
