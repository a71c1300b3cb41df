//! The runtime's view of the JVM, in terms of the bridge.

use std::mem::offset_of;

use evtrace_natives::locks::LockHost;
use evtrace_natives::{Host, sys};
use evtrace_runtime::config::Config;
use evtrace_runtime::vm::{self, Collections, Idle, JavaThread, RawFrame, SourceFrame, Vm, Walk, WantedOwner, Weak};
use evtrace_runtime::{Cause, LockRole, Nanos, Recorder, Source, TraceManager};
use static_assertions::{assert_eq_align, assert_eq_size, const_assert_eq};

use crate::ffi::{self, Role, Subject};
use crate::lifecycle::{guarded, manager};
use crate::lock_hooks::{PatchedJvm, inspect};
use crate::{pools, program};

assert_eq_size!(ffi::RawFrame, RawFrame);
assert_eq_align!(ffi::RawFrame, RawFrame);
const_assert_eq!(offset_of!(ffi::RawFrame, position), offset_of!(RawFrame, position));

/// Enough for the longest name that a trace keeps.
const NAME_BYTES: usize = 2048;

fn name_from(write: impl FnOnce(&mut [u8]) -> usize) -> Vec<u8> {
    let mut name = [0; NAME_BYTES];
    let length = write(&mut name);
    name[..length].to_vec()
}

impl From<Role> for LockRole {
    fn from(role: Role) -> Self {
        match role {
            Role::Monitor => Self::Monitor,
            Role::Initialisation => Self::Initialisation,
            Role::InitialisationMonitor => Self::InitialisationMonitor,
            _ => Self::Synchronizer,
        }
    }
}

impl From<LockRole> for Role {
    fn from(role: LockRole) -> Self {
        match role {
            LockRole::Monitor => Self::Monitor,
            LockRole::Synchronizer | LockRole::Pool => Self::Synchronizer,
            LockRole::Initialisation => Self::Initialisation,
            LockRole::InitialisationMonitor => Self::InitialisationMonitor,
        }
    }
}

impl Subject {
    pub(crate) fn idle(&self) -> Option<Idle<'_>> {
        let cause = match ffi::subject_idle(self) {
            ffi::Idle::Park => Cause::Park,
            ffi::Idle::Wait => Cause::Wait,
            _ => return None,
        };
        // SAFETY: the blocker is null, or lives as long as the subject.
        let blocker = unsafe { ffi::subject_blocker(self).as_ref() };
        Some((cause, blocker.map(|blocker| blocker as &dyn vm::Object)))
    }
}

impl JavaThread for Subject {
    fn id(&self) -> u64 {
        ffi::subject_id(self)
    }

    fn is_virtual(&self) -> bool {
        ffi::subject_is_virtual(self)
    }

    fn name_version(&self) -> u64 {
        ffi::subject_name_version(self)
    }

    fn name(&self) -> Vec<u8> {
        name_from(|name| ffi::subject_name(self, name))
    }

    fn walk(&self, frames: &mut [RawFrame], depth: usize) -> Walk {
        // SAFETY: the two frame types have the same layout, as asserted above, and any bits are valid.
        let frames = unsafe { std::slice::from_raw_parts_mut(frames.as_mut_ptr().cast(), frames.len()) };
        let ffi::Walk { frames, complete, epoch } = ffi::subject_walk(self, frames, depth);
        Walk { frames, complete, epoch }
    }

    fn resolve(&self, RawFrame { code, position }: RawFrame, each: &mut dyn FnMut(SourceFrame)) {
        let (mut cursor, mut source) = (0, ffi::SourceFrame::default());
        // SAFETY: the runtime resolves only frames that it has just walked, and which are still on the stack.
        while unsafe { ffi::subject_resolve(self, ffi::RawFrame { code, position }, &mut cursor, &mut source) } {
            each(SourceFrame { class: source.class_name, method: source.method, file: source.file, line: source.line });
        }
    }

    fn name_lock(&self, frames: &[RawFrame], role: LockRole) -> Option<vm::Naming> {
        Some(program::name_lock(self, frames, role))
    }

    fn grip(&self, frames: &[RawFrame], lock: &[u8]) -> Option<vm::Grip> {
        Some(program::grip(self, frames, lock))
    }

    fn subtypes_version(&self, class: u64) -> u64 {
        program::subtypes_version(self, class)
    }
}

impl vm::Object for ffi::Object {
    fn address(&self) -> usize {
        ffi::object_address(self)
    }

    fn class_name(&self) -> Vec<u8> {
        name_from(|name| ffi::object_class_name(self, name))
    }

    fn denoted_class(&self) -> Option<Vec<u8>> {
        Some(name_from(|name| ffi::object_denoted_class(self, name))).filter(|name| !name.is_empty())
    }

    fn weak(&self) -> Option<Weak> {
        // SAFETY: the reference is new, and is what the VM's other functions take.
        Some(ffi::object_weak(self)).filter(|&weak| weak != 0).map(|weak| unsafe { Weak::from_raw(weak) })
    }
}

/// Work for a safepoint.
pub(crate) struct Task<'a>(&'a mut (dyn FnMut(&dyn vm::World) + Send));

pub(crate) fn run_task(task: &mut Task, world: &ffi::World) {
    guarded(|_| task.0(world));
}

pub(crate) struct Jvm {
    pub description: String,
    pub program: String,
}

impl Vm for Jvm {
    fn heap_epoch(&self) -> u64 {
        ffi::vm_heap_epoch()
    }

    fn collections(&self) -> Option<Collections> {
        Some(Collections { begun: ffi::vm_collections_begun(), whole_heap_age: Nanos(ffi::vm_whole_heap_age()) })
    }

    fn polls_in_loops(&self) -> bool {
        ffi::vm_polls_in_loops()
    }

    fn weak_address(&self, weak: &Weak) -> Option<usize> {
        // SAFETY: each `Weak` is from `object_weak`, and is gone once it is released.
        Some(unsafe { ffi::vm_weak_address(weak.raw()) }).filter(|&address| address != 0)
    }

    fn release_weak(&self, weak: Weak) {
        // SAFETY: each `Weak` is from `object_weak`, and is the only one of its reference.
        unsafe { ffi::vm_release_weak(weak.raw()) };
    }

    fn at_safepoint(&self, task: &mut (dyn FnMut(&dyn vm::World) + Send)) {
        ffi::vm_at_safepoint(&mut Task(task));
    }

    fn prepare(&self, config: &mut Config) -> Result<(), String> {
        pools::name(&config.pools).map_err(|reason| format!("{} cannot take pools=: {reason}", self.description))?;
        let start = |source| {
            let reason = match source {
                Source::VmLocks => ffi::vm_refusal(ffi::Source::VmLocks),
                Source::Alloc => ffi::vm_refusal(ffi::Source::Alloc),
                Source::Compiler => ffi::vm_refusal(ffi::Source::Compiler),
                Source::Steps => ffi::vm_refusal(ffi::Source::Steps),
                _ => b"",
            };
            match String::from_utf8_lossy(reason) {
                reason if reason.is_empty() => Ok(()),
                reason => Err(format!("{} cannot record events={source}: {reason}", self.description)),
            }
        };
        config.events.admit(start)?.iter().for_each(|warning| self.warn(warning));
        Ok(())
    }

    fn start_ticker(&self) -> bool {
        ffi::vm_start_ticker()
    }

    fn request_samples(&self, methods: bool, owners: &mut [WantedOwner], unnamed_owner: bool) {
        let mut asked: Vec<_> = owners.iter().map(|owner| ffi::WantedOwner { id: owner.id, found: false }).collect();
        ffi::vm_request_samples(methods, &mut asked, unnamed_owner);
        owners.iter_mut().zip(asked).for_each(|(owner, answer)| owner.found = answer.found);
    }

    fn description(&self) -> String {
        self.description.clone()
    }

    fn program(&self) -> String {
        self.program.clone()
    }
}

pub(crate) struct NativesHost;

impl Host for NativesHost {
    fn manager(&self) -> &'static TraceManager {
        manager().expect("the natives are registered only once there is a tracer")
    }

    fn current_thread_id(&self) -> u64 {
        ffi::vm_current_thread_id()
    }

    fn with_recorder(&self, work: &mut dyn FnMut(&mut Recorder)) {
        PatchedJvm::record(0, work);
    }

    unsafe fn write_group(&self, sequence: u64, object: sys::jobject) {
        // SAFETY: the caller vouches for the reference.
        unsafe {
            inspect(object, |recorder, thread, object| object.map(|it| recorder.write_group(thread, sequence, it)))
        };
    }
}
