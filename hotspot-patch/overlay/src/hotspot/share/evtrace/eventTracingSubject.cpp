/*
 * Copyright (c) 2026, the evtrace authors.
 * SPDX-License-Identifier: GPL-2.0-only
 */

#include "classfile/javaClasses.inline.hpp"
#include "evtrace/eventTracingSubject.hpp"
#include "runtime/javaThread.inline.hpp"

namespace evtrace {

Subject Subject::running_on(JavaThread* thread) {
  Subject subject;
  subject._thread = thread;
  subject._frozen = thread->preempting();
  return subject;
}

Subject Subject::in_leaf(JavaThread* current, const frame* top) {
  Subject subject = running_on(current);
  subject._top = top;
  return subject;
}

Subject Subject::resuming_on(JavaThread* current) {
  Subject subject = running_on(current);
  subject._frozen = true;
  return subject;
}

Subject Subject::unmounted(oop vthread) {
  Subject subject;
  subject._unmounted = vthread;
  subject._frozen = true;
  return subject;
}

uint64_t Subject::id() const {
  return _thread == nullptr ? java_lang_Thread::thread_id(_unmounted) : _thread->monitor_owner_id();
}

oop Subject::thread_object() const {
  if (_thread == nullptr) {
    return _unmounted;
  }
  return _thread->is_oop_safe() ? _thread->vthread_or_thread() : nullptr;
}

uint64_t subject_id(const Subject& subject) {
  return subject.id();
}

bool subject_is_virtual(const Subject& subject) {
  const oop thread = subject.thread_object();
  return thread != nullptr && thread->is_a(vmClasses::BaseVirtualThread_klass());
}

static oop name_of(const Subject& subject) {
  const oop thread = subject.thread_object();
  return thread == nullptr ? oop(nullptr) : java_lang_Thread::name(thread);
}

// Within a heap epoch, an address stands for one string. Addresses leave the top bits free.
uint64_t subject_name_version(const Subject& subject) {
  return cast_from_oop<uint64_t>(name_of(subject)) ^ (vm_heap_epoch() << 48);
}

size_t subject_name(const Subject& subject, rust::Slice<uint8_t> name) {
  const oop string = name_of(subject);
  if (string == nullptr) {
    return 0;
  }
  return strlen(java_lang_String::as_utf8_string(string, reinterpret_cast<char*>(name.data()), name.size()));
}

Idle subject_idle(const Subject& subject) {
  return subject.idle();
}

const Object* subject_blocker(const Subject& subject) {
  return subject.blocker();
}

uint64_t vm_current_thread_id() {
  return JavaThread::current()->monitor_owner_id();
}

} // namespace evtrace
