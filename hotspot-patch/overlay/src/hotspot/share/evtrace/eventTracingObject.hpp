/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGOBJECT_HPP
#define SHARE_EVTRACE_EVENTTRACINGOBJECT_HPP

#include "oops/oop.inline.hpp"

namespace evtrace {

// A Java object, as the runtime is shown it. It must not live across a safepoint.
class Object {
  oop _obj;
  // The class under which it is reported.
  const Klass* _klass;

 public:
  explicit Object(oop obj) : _obj(obj), _klass(obj == nullptr ? nullptr : obj->klass()) {}
  Object(oop obj, const Klass* klass) : _obj(obj), _klass(klass) {}

  oop obj() const { return _obj; }
  const Klass* klass() const { return _klass; }

  // The object behind a weak reference from object_weak(), or null.
  static oop resolve(size_t weak);
};

} // namespace evtrace

#endif // SHARE_EVTRACE_EVENTTRACINGOBJECT_HPP
