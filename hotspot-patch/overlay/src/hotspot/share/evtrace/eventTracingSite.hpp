/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#ifndef SHARE_EVTRACE_EVENTTRACINGSITE_HPP
#define SHARE_EVTRACE_EVENTTRACINGSITE_HPP

#include "memory/allocation.hpp"

class ciMethod;
class DebugInformationRecorder;
class JVMState;
class Node;
class ValueStack;

// The source position of a monitorexit in compiled code, with the calls that were inlined around it.
//
// The slow path of a monitorexit is a leaf call, for which the compilers record no debug
// information, so a stack walk from there could name only the outermost method. With tracing on, a
// site travels with the call through the compiler, and becomes an ordinary scope at its return pc.
class EventTracingSite : public ArenaObj {
  ciMethod* const _method;
  const int _bci;
  const EventTracingSite* const _caller;

  EventTracingSite(ciMethod* method, int bci, const EventTracingSite* caller) :
    _method(method), _bci(bci), _caller(caller) {}

  static const EventTracingSite* make(ciMethod* method, int bci, const EventTracingSite* caller);
  void describe(DebugInformationRecorder* recorder, int pc_offset) const;

 public:
  // These give null if tracing is off.
  COMPILER1_PRESENT(static const EventTracingSite* of(const ValueStack* state);)
  COMPILER2_PRESENT(static const EventTracingSite* of(const JVMState* state);)

  // C2 unlocks a synchronized method that an exception leaves in the state of its caller. This
  // corrects the site of that unlock, given the control projection that follows it.
  COMPILER2_PRESENT(static void set_exceptional_exit(Node* control, ciMethod* method, const JVMState* caller);)

  // Does nothing for a null site.
  static void record(const EventTracingSite* site, DebugInformationRecorder* recorder, int return_pc_offset);
};

#endif // SHARE_EVTRACE_EVENTTRACINGSITE_HPP
