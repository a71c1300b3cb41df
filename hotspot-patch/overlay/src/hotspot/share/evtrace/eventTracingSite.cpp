/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "ci/ciEnv.hpp"
#include "code/debugInfoRec.hpp"
#include "compiler/oopMap.hpp"
#include "evtrace/eventTracingSite.hpp"
#include "runtime/globals.hpp"
#include "runtime/handles.inline.hpp"
#ifdef COMPILER1
#include "c1/c1_IR.hpp"
#include "c1/c1_ValueStack.hpp"
#endif
#ifdef COMPILER2
#include "opto/callnode.hpp"
#endif

const EventTracingSite* EventTracingSite::make(ciMethod* method, int bci, const EventTracingSite* caller) {
  return new (ciEnv::current()->arena()) EventTracingSite(method, bci, caller);
}

#ifdef COMPILER1
const EventTracingSite* EventTracingSite::of(const ValueStack* state) {
  if (!EnableEventTracing || state == nullptr) {
    return nullptr;
  }
  return make(state->scope()->method(), state->bci(), of(state->caller_state()));
}
#endif

#ifdef COMPILER2
const EventTracingSite* EventTracingSite::of(const JVMState* state) {
  if (!EnableEventTracing || state == nullptr || !state->has_method()) {
    return nullptr;
  }
  return make(state->method(), state->bci(), of(state->caller()));
}

void EventTracingSite::set_exceptional_exit(Node* control, ciMethod* method, const JVMState* caller) {
  if (EnableEventTracing && control->is_Proj() && control->in(0)->is_Unlock()) {
    control->in(0)->as_Unlock()->_exit_site = make(method, InvocationEntryBci, of(caller));
  }
}
#endif

void EventTracingSite::describe(DebugInformationRecorder* recorder, int pc_offset) const {
  if (_caller != nullptr) {
    _caller->describe(recorder, pc_offset);
  }
  recorder->describe_scope(pc_offset, methodHandle(), _method, _bci, false /* reexecute */);
}

// The recorder takes other scopes than a safepoint's only under DebugNonSafepoints. No thread ever
// stops at this pc, so its empty oop map and its lack of locals are never consulted.
void EventTracingSite::record(const EventTracingSite* site, DebugInformationRecorder* recorder, int return_pc_offset) {
  if (site != nullptr) {
    recorder->add_safepoint(return_pc_offset, new OopMap(0, 0));
    site->describe(recorder, return_pc_offset);
    recorder->end_safepoint(return_pc_offset);
  }
}
