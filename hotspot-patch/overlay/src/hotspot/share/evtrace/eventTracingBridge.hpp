/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGBRIDGE_HPP
#define SHARE_EVTRACE_EVENTTRACINGBRIDGE_HPP

// The declarations that cxx generates for the Rust runtime, in namespace evtrace.

#include "oops/symbol.hpp"
#include "utilities/globalDefinitions.hpp"

// The generated header includes <cassert>.
#include "utilities/vmassert_uninstall.hpp"
#include "evtrace/bridge/evtrace_bridge.h"
#include "utilities/vmassert_reinstall.hpp"

namespace evtrace {

inline Bytes bytes_of(const char* text, size_t length) {
  return Bytes(reinterpret_cast<const uint8_t*>(text), length);
}

inline Bytes bytes_of(const char* text) {
  return text == nullptr ? Bytes() : bytes_of(text, strlen(text));
}

inline Bytes bytes_of(const Symbol* symbol) {
  return symbol == nullptr ? Bytes() : Bytes(symbol->bytes(), symbol->utf8_length());
}

// Room for a line or two that the runtime has for the user.
class Text {
  uint8_t _bytes[8192];

 public:
  rust::Slice<uint8_t> room() { return rust::Slice<uint8_t>(_bytes, sizeof(_bytes) - 1); }

  const char* of(const Reply& reply) {
    _bytes[reply.length] = 0;
    return reinterpret_cast<const char*>(_bytes);
  }
};

} // namespace evtrace

#endif // SHARE_EVTRACE_EVENTTRACINGBRIDGE_HPP
