//! The JVM's classes, as the search for a lock's name wants to see them.
//!
//! Each handle is the JVM's own pointer, from a frame of the subject or from a call with such a handle. Nothing that it
//! points to is freed while the subject stands still. That is what each call here relies on.

use evtrace_classfile::naming::{self, Class, ClassId, Code, Member, Method, MethodId, Program, Role};
use evtrace_runtime::LockRole;
use evtrace_runtime::vm::{Grip, Naming, RawFrame};

use crate::ffi::{self, Subject};

/// More than any search asks for.
const MOST_SUBTYPES: usize = 64;

/// The source frames of those that have just been walked, and for each how many of those it takes to reach it.
fn places(subject: &Subject, walked: &[RawFrame]) -> (Vec<naming::Place>, Vec<usize>) {
    let (mut stack, mut counts) = (Vec::new(), Vec::new());
    for (&RawFrame { code, position }, count) in walked.iter().zip(1..) {
        let (mut cursor, mut source) = (0, ffi::SourceFrame::default());
        // SAFETY: the frames are still on the stack.
        while unsafe { ffi::subject_resolve(subject, ffi::RawFrame { code, position }, &mut cursor, &mut source) } {
            stack.push((MethodId(source.handle as u64), source.offset));
            counts.push(count);
        }
    }
    (stack, counts)
}

/// For frames that have just been walked.
pub(crate) fn grip(subject: &Subject, walked: &[RawFrame], lock: &[u8]) -> Grip {
    let (stack, _) = places(subject, walked);
    match naming::grip(&Loaded(subject), &stack, lock) {
        naming::Grip::Free => Grip::Free,
        naming::Grip::Doubtful => Grip::Doubtful,
        naming::Grip::WillRelease => Grip::WillRelease,
        naming::Grip::Took => Grip::Took,
    }
}

/// For frames that have just been walked.
pub(crate) fn name_lock(subject: &Subject, walked: &[RawFrame], role: LockRole) -> Naming {
    let (stack, counts) = places(subject, walked);
    let role = match role {
        LockRole::Monitor => Role::Monitor,
        LockRole::Pool => Role::Pool,
        _ => Role::Synchronizer,
    };
    let found = naming::name(&Loaded(subject), &stack, role);
    Naming {
        field: found.name.map(|name| (name.class, name.member)),
        frames: counts[..found.frames].last().copied().unwrap_or(0),
        premises: found.premises.into_iter().map(|(class, version)| (class.0, version)).collect(),
    }
}

/// For the class of a premise, which the frames that have just been walked keep loaded.
pub(crate) fn subtypes_version(subject: &Subject, class: u64) -> u64 {
    Loaded(subject).subtypes_version(ClassId(class))
}

struct Loaded<'a>(&'a Subject);

fn class_id(handle: usize) -> Option<ClassId> {
    (handle != 0).then_some(ClassId(handle as u64))
}

impl Loaded<'_> {
    fn declaration(&self, method: MethodId) -> ffi::Declaration<'_> {
        // SAFETY: the handle is good, as the module says.
        unsafe { ffi::method_declaration(self.0, method.0 as usize) }
    }

    fn reference(&self, method: MethodId, at: usize) -> ffi::Declaration<'_> {
        // SAFETY: the handle is good, and the search asks only about the instructions that `Code::new` showed it.
        unsafe { ffi::method_reference(self.0, method.0 as usize, at) }
    }
}

impl Program for Loaded<'_> {
    fn class(&self, class: ClassId) -> Option<Class> {
        // SAFETY: the handle is good.
        let class = unsafe { ffi::class_declaration(self.0, class.0 as usize) };
        Some(Class { name: class.name.into(), flags: class.flags, superclass: class_id(class.class_handle) })
    }

    fn interfaces(&self, class: ClassId) -> Vec<ClassId> {
        // SAFETY: the handle is good.
        (0..).map_while(|index| class_id(unsafe { ffi::class_interface(class.0 as usize, index) })).collect()
    }

    fn methods(&self, class: ClassId, name: &[u8]) -> Vec<MethodId> {
        // SAFETY: the handle is good.
        let all = (0..).map(|index| MethodId(unsafe { ffi::class_method(class.0 as usize, index) } as u64));
        all.take_while(|method| method.0 != 0).filter(|&method| self.declaration(method).name == name).collect()
    }

    fn field_flags(&self, class: ClassId, field: &Member) -> Option<u16> {
        let mut flags = 0;
        // SAFETY: the handle is good.
        unsafe { ffi::class_field(class.0 as usize, &field.name, &field.descriptor, &mut flags) }.then_some(flags)
    }

    fn subtypes(&self, class: ClassId, most: usize) -> Option<Vec<ClassId>> {
        let mut handles = vec![0; most.min(MOST_SUBTYPES)];
        // SAFETY: the handle is good.
        let count = unsafe { ffi::class_subtypes(class.0 as usize, &mut handles) };
        handles.get(..count)?.iter().map(|&handle| class_id(handle)).collect()
    }

    /// A class can lose a subtype only as the epoch of frames changes.
    fn subtypes_version(&self, class: ClassId) -> u64 {
        self.subtypes(class, MOST_SUBTYPES).map_or(u64::MAX, |subtypes| subtypes.len() as u64)
    }

    fn method(&self, method: MethodId) -> Option<Method> {
        let ffi::Declaration { name, descriptor, flags, class_handle, .. } = self.declaration(method);
        Some(Method { class: class_id(class_handle)?, name: name.into(), descriptor: descriptor.into(), flags })
    }

    fn code(&self, method: MethodId) -> Option<Code> {
        let mut bytes = Some(vec![0; self.declaration(method).code_bytes]).filter(|bytes| !bytes.is_empty())?;
        // SAFETY: the handle is good, and the room is what the JVM has asked for.
        unsafe { ffi::method_code(method.0 as usize, &mut bytes) };
        Code::new(bytes, |instruction| {
            let ffi::Declaration { class_name, name, descriptor, .. } = self.reference(method, instruction.at);
            Some(Member { class: class_name.into(), name: name.into(), descriptor: descriptor.into() })
        })
    }

    fn named_class(&self, method: MethodId, at: usize, _name: &[u8]) -> Option<ClassId> {
        class_id(self.reference(method, at).class_handle)
    }
}
