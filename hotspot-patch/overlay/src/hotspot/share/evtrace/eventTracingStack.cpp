/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

// Stack walks. They may run in a leaf call, so they neither reach a safepoint nor touch the oops
// in a frame. A walk only lists physical frames; the runtime has them resolved if the list is new.

#include "classfile/javaClasses.inline.hpp"
#include "code/debugInfo.hpp"
#include "code/debugInfoRec.hpp"
#include "code/nmethod.inline.hpp"
#include "code/pcDesc.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "interpreter/bytecodes.hpp"
#include "oops/method.inline.hpp"
#include "oops/stackChunkOop.inline.hpp"
#include "runtime/continuation.hpp"
#include "runtime/continuationEntry.inline.hpp"
#include "runtime/frame.inline.hpp"
#include "runtime/handles.inline.hpp"
#include "runtime/javaThread.inline.hpp"
#include "runtime/stackWatermarkSet.inline.hpp"

namespace evtrace {

// An interpreted frame is a Method* and a bci. A compiled frame is an nmethod* with this bit set,
// and its pc offset together with its compile id, since the address of an nmethod is used again.
static const uint64_t compiled_bit = 1;

volatile uint64_t Subject::_epoch = 0;

void Subject::forget_methods() {
  Atomic::inc(&_epoch);
}

class FrameList : public StackObj {
  RawFrame* const _frames;
  const size_t _capacity;
  const size_t _depth;
  size_t _length = 0;
  // At least this many of the source frames will be shown.
  size_t _visible = 0;

 public:
  FrameList(rust::Slice<RawFrame> frames, size_t depth) : _frames(frames.data()), _capacity(frames.size()), _depth(depth) {}

  bool is_full() const { return _length == _capacity || _visible > _depth; }
  Walk result(bool complete) const { return Walk{_length, complete, 0}; }

  void add(const nmethod* code, address pc) {
    const uint64_t position = uint64_t(uint32_t(code->compile_id())) << 32 | uint32_t(pc - code->code_begin());
    _frames[_length++] = RawFrame{reinterpret_cast<uint64_t>(code) | compiled_bit, position};
    _visible += code->method()->is_hidden() ? 0 : 1;
  }

  void add(const frame& fr, const RegisterMap& map) {
    const CodeBlob* const blob = fr.cb();
    if (blob != nullptr && blob->is_nmethod()) {
      add(blob->as_nmethod(), fr.pc());
    } else if (fr.is_interpreted_frame()) {
      const stackChunkOop chunk = map.in_cont() ? map.stack_chunk()() : nullptr;
      const Method* const method = chunk == nullptr ? fr.interpreter_frame_method() : chunk->interpreter_frame_method(fr);
      if (!method->is_hidden()) {
        const address bcp = chunk == nullptr ? fr.interpreter_frame_bcp() : chunk->interpreter_frame_bcp(fr);
        int bci = MAX2(method->validate_bci_from_bcp(bcp), 0);
        // The interpreter steps past a monitorenter before it blocks there.
        if (_length == 0 && bci > 0 && bcp[-1] == Bytecodes::_monitorenter) {
          bci--;
        }
        _frames[_length++] = RawFrame{reinterpret_cast<uint64_t>(method), uint64_t(bci)};
        _visible++;
      }
    }
  }
};

Walk Subject::walk(rust::Slice<RawFrame> frames, size_t depth) const {
  if (_unwalkable) {
    return Walk{0, false, 0};
  }
  // A RegisterMap keeps the stack chunk that it is in in a handle.
  DEBUG_ONLY(ResetNoHandleMark rnhm;)
  HandleMark hm(Thread::current());
  Walk walk = _frozen ? walk_frozen(frames, depth) : walk_mounted(frames, depth);
  walk.epoch = Atomic::load(&_epoch);
  return walk;
}

Walk Subject::walk_frozen(rust::Slice<RawFrame> frames, size_t depth) const {
  FrameList list(frames, depth);
  const oop continuation = java_lang_VirtualThread::continuation(thread_object());
  RegisterMap map(continuation, RegisterMap::UpdateMap::skip);
  frame fr;
  if (!Continuation::has_last_Java_frame(continuation, &fr, &map)) {
    return list.result(false);
  }
  // The top frame may be the stub through which compiled code blocked. Stubs have no method.
  for (; fr.is_runtime_frame() || !Continuation::is_continuation_entry_frame(fr, &map); fr = fr.sender(&map)) {
    if (list.is_full()) {
      return list.result(false);
    }
    list.add(fr, map);
  }
  return list.result(true);
}

static bool is_in_native_method(const frame& fr) {
  if (fr.is_interpreted_frame()) {
    return fr.interpreter_frame_method()->is_native();
  }
  return fr.is_native_frame() && !Continuation::is_continuation_enterSpecial(fr);
}

Walk Subject::walk_mounted(rust::Slice<RawFrame> frames, size_t depth) const {
  FrameList list(frames, depth);
  if ((_top == nullptr && !_thread->has_last_Java_frame()) || _thread->in_deopt_handler()) {
    return list.result(false);
  }
  // The way to the frames in the heap leads through an oop on the stack, which must be up to date.
  const ContinuationEntry* entry = _thread->last_continuation();
  const bool into_heap = entry == nullptr || !(UseZGC || UseShenandoahGC) || StackWatermarkSet::processing_started(_thread);
  RegisterMap map(_thread, RegisterMap::UpdateMap::skip, RegisterMap::ProcessFrames::skip,
                  into_heap ? RegisterMap::WalkContinuation::include : RegisterMap::WalkContinuation::skip);
  frame fr = _top != nullptr ? *_top : _thread->last_frame();
  if (_returning != nullptr) {
    list.add(_returning, _returning_pc);
  } else if (_without_native_top && is_in_native_method(fr)) {
    fr = fr.sender(&map);
  }
  for (; !fr.is_first_frame(); fr = fr.sender(&map)) {
    if (entry != nullptr && Continuation::is_continuation_enterSpecial(fr)) {
      if (entry->is_virtual_thread() || !into_heap) {
        // What lies beyond is the carrier's.
        return list.result(into_heap);
      }
      entry = entry->parent();
    }
    if (list.is_full()) {
      return list.result(false);
    }
    list.add(fr, map);
  }
  return list.result(true);
}

Walk subject_walk(const Subject& subject, rust::Slice<RawFrame> frames, size_t depth) {
  return subject.walk(frames, depth);
}

// Hidden methods are left out, as in a Throwable's stack trace: their names differ between runs.
static bool describe(const Method* method, int bci, SourceFrame& source) {
  if (method->is_hidden()) {
    return false;
  }
  source.class_name = bytes_of(method->method_holder()->name());
  source.method = bytes_of(method->name());
  source.file = bytes_of(method->method_holder()->source_file_name());
  source.line = MAX2(method->line_number_from_bci(bci), 0);
  source.handle = reinterpret_cast<size_t>(method);
  source.offset = MAX2(bci, 0);
  return true;
}

// Between calls, the cursor is the decode offset of the next scope.
bool subject_resolve(const Subject&, RawFrame raw, int32_t& cursor, SourceFrame& source) {
  const int32_t done = -1;
  if (cursor == done) {
    return false;
  }
  if ((raw.code & compiled_bit) == 0) {
    cursor = done;
    return describe(reinterpret_cast<const Method*>(raw.code), int(raw.position), source);
  }

  nmethod* const code = reinterpret_cast<nmethod*>(raw.code & ~compiled_bit);
  if (cursor == 0) {
    const PcDesc* const desc = code->is_native_method() ? nullptr : code->pc_desc_at(code->code_begin() + uint32_t(raw.position));
    if (desc == nullptr || desc->scope_decode_offset() == DebugInformationRecorder::serialized_null) {
      // A native method, a return, or a synchronized method that an exception is leaving.
      cursor = done;
      return describe(code->method(), 0, source);
    }
    cursor = desc->scope_decode_offset();
  }
  while (cursor != done) {
    DebugInfoReadStream scope(code, cursor);
    const int caller = scope.read_int();
    cursor = caller == DebugInformationRecorder::serialized_null ? done : caller;
    const Method* const method = scope.read_method();
    if (describe(method, scope.read_bci(), source)) {
      return true;
    }
  }
  return false;
}

} // namespace evtrace
