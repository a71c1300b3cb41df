//! Calls from the JVM's hooks for samples, pauses, compilations and its own mutexes.

use evtrace_runtime::compiler::{Compiled, Decision, MethodName};
use evtrace_runtime::{NamedThread, Nanos, Outcome, WaitId};

use crate::ffi::{self, Object, Subject};
use crate::hooks::Recorder;
use crate::lifecycle::guarded;

impl<'a> From<&ffi::MethodName<'a>> for MethodName<'a> {
    fn from(method: &ffi::MethodName<'a>) -> Self {
        Self { class: method.class_name, name: method.name }
    }
}

impl<'a> From<&ffi::NamedThread<'a>> for NamedThread<'a> {
    fn from(&ffi::NamedThread { id, name, is_virtual }: &ffi::NamedThread<'a>) -> Self {
        Self { id, name, is_virtual }
    }
}

pub(crate) fn register_phase(number: u32, name: &[u8]) {
    guarded(|manager| manager.register_phase(number, name));
}

pub(crate) fn armed_vm_lock(address: usize) -> u32 {
    guarded(|manager| manager.armed_vm_lock(address).map_or(0, |lock| lock.0))
}

impl Recorder {
    pub fn sample_owner(&mut self, thread: &Subject, asked_at: u64) {
        self.with(|recorder| recorder.sample_owner(thread, Nanos(asked_at)));
    }

    pub fn remounted(&mut self, thread: &Subject, may_be_unnamed: bool) {
        self.with(|recorder| recorder.remounted(thread, may_be_unnamed));
    }

    pub fn sample_method(&mut self, thread: &Subject, ticks: u32) {
        self.with(|recorder| recorder.sample_method(thread, ticks));
    }

    pub fn pause(&mut self, start: u64, operation: &[u8], gc: bool) {
        self.with(|recorder| recorder.pause(Nanos(start), Some(operation), gc));
    }

    pub fn bytes_until_sample(&mut self) -> u64 {
        self.with(|recorder| recorder.bytes_until_sample())
    }

    pub fn sample_allocation(&mut self, thread: &Subject, object: &Object, size: u64, in_tlab: bool) {
        self.with(|recorder| recorder.sample_allocation(thread, object, size, in_tlab));
    }

    pub fn compiled(&mut self, compiled: &ffi::Compiled) {
        let &ffi::Compiled { id, compiler, tier, ref method, osr, start, succeeded, failure } = compiled;
        let (method, start, failure) = (method.into(), Nanos(start), (!succeeded).then_some(failure));
        self.with(|recorder| recorder.compiled(Compiled { id, compiler, tier, method, osr, start, failure }));
    }

    pub fn phase(&mut self, compilation: u32, name: &[u8], level: u32, start: u64) {
        self.with(|recorder| recorder.phase(compilation, name, level, Nanos(start)));
    }

    pub fn numbered_phase(&mut self, compilation: u32, number: u32, level: u32, start: u64) {
        self.with(|recorder| recorder.numbered_phase(compilation, number, level, Nanos(start)));
    }

    pub fn inlining(&mut self, compilation: u32, decision: &ffi::Decision) {
        let &ffi::Decision { ref caller, bci, line, ref callee, inlined, reason } = decision;
        let decision = Decision { caller: caller.into(), bci, line, callee: callee.into(), inlined, reason };
        self.with(|recorder| recorder.inlining(compilation, decision));
    }

    pub fn begin_vm_wait(&mut self, thread: &ffi::NamedThread, address: usize, name: &[u8]) -> u32 {
        self.with(|recorder| recorder.begin_vm_wait(&thread.into(), address, name).0)
    }

    pub fn end_vm_wait(&mut self, thread: &ffi::NamedThread, wait: u32) {
        self.with(|recorder| recorder.end_wait(&NamedThread::from(thread), WaitId(wait), Outcome::Acquired));
    }

    pub fn released_vm_lock(&mut self, thread: &ffi::NamedThread) {
        self.with(|recorder| recorder.released(&NamedThread::from(thread)));
    }
}
