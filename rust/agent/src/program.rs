//! The loaded classes, as the search for a lock's name wants to see them.

use std::cell::{OnceCell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use evtrace_classfile::naming::{self, Class, ClassId, Code, Member, Method, Program, Role};
use evtrace_runtime::LockRole;
use evtrace_runtime::vm::{Grip, Naming, RawFrame};

use crate::frames;
use crate::jvm::{Event, Jni, MethodId, Ref, jvm, jvmti};

/// Zero unless the JVM tells of them. No class has an instance before it is prepared.
static PREPARED: AtomicU64 = AtomicU64::new(0);

pub(crate) fn follow_classes() {
    jvmti().switch(Event::ClassPrepare, true).inspect(|()| class_prepared());
}

/// The event `ClassPrepare`.
pub(crate) fn class_prepared() {
    PREPARED.fetch_add(1, SeqCst);
}

/// A number that changes when any class gains a subtype.
pub(crate) fn prepared_classes() -> u64 {
    PREPARED.load(SeqCst)
}

/// For frames of `thread` that have just been walked.
pub(crate) fn name_lock(jni: Jni, thread: Ref, walked: &[RawFrame], role: LockRole) -> Option<Naming> {
    jni.in_frame(1 << 15, |jni| {
        // Another thread may have left its frames, and OpenJ9 crashes on a method that has been unloaded.
        if jvm().is_openj9() && !jni.is_same(jvmti().current_thread(jni)?, thread) {
            return None;
        }
        let shown =
            walked.iter().zip(1..).filter(|(frame, _)| !frames::Method::of(jni, MethodId(frame.code)).is_hidden);
        let (stack, counts): (Vec<_>, Vec<_>) =
            shown.map(|(frame, count)| ((naming::MethodId(frame.code), frame.position as usize), count)).unzip();
        let role = match role {
            LockRole::Monitor => Role::Monitor,
            LockRole::Pool => Role::Pool,
            _ => Role::Synchronizer,
        };
        let found = naming::name(&Loaded { jni, classes: RefCell::default(), all: OnceCell::new() }, &stack, role);
        Some(Naming {
            field: found.name.map(|name| (name.class, name.member)),
            frames: *counts.get(found.frames.checked_sub(1)?)?,
            premises: found.premises.into_iter().map(|(_, version)| (0, version)).collect(),
        })
    })?
}

/// For frames of another thread that have just been walked. It may have left them, so OpenJ9 is not asked.
pub(crate) fn grip(jni: Jni, walked: &[RawFrame], lock: &[u8]) -> Option<Grip> {
    let read = |jni: Jni| {
        let shown = walked.iter().filter(|frame| !frames::Method::of(jni, MethodId(frame.code)).is_hidden);
        let stack = Vec::from_iter(shown.map(|frame| (naming::MethodId(frame.code), frame.position as usize)));
        match naming::grip(&Loaded { jni, classes: RefCell::default(), all: OnceCell::new() }, &stack, lock) {
            naming::Grip::Free => Grip::Free,
            naming::Grip::Doubtful => Grip::Doubtful,
            naming::Grip::WillRelease => Grip::WillRelease,
            naming::Grip::Took => Grip::Took,
        }
    };
    if jvm().is_openj9() { None } else { jni.in_frame(1 << 15, read) }
}

struct Loaded<'a> {
    jni: Jni<'a>,
    /// By their ids. The references keep them loaded, and so their methods.
    classes: RefCell<Vec<Ref<'a>>>,
    /// Every class, after the version of that list.
    all: OnceCell<(u64, Vec<Ref<'a>>)>,
}

impl<'a> Loaded<'a> {
    fn id(&self, class: Ref<'a>) -> ClassId {
        let mut classes = self.classes.borrow_mut();
        classes.push(class);
        ClassId(classes.len() as u64 - 1)
    }

    fn get(&self, class: ClassId) -> Ref<'a> {
        self.classes.borrow()[class.0 as usize]
    }

    fn holder(&self, method: naming::MethodId) -> Option<Ref<'a>> {
        jvmti().declaring_class(self.jni, MethodId(method.0))
    }

    fn all(&self) -> &(u64, Vec<Ref<'a>>) {
        self.all.get_or_init(|| (prepared_classes(), jvmti().classes(self.jni)))
    }
}

impl Program for Loaded<'_> {
    fn class(&self, class: ClassId) -> Option<Class> {
        let class = self.get(class);
        let superclass = self.jni.superclass(class).map(|superclass| self.id(superclass));
        Some(Class { name: jvmti().class_name(class), flags: jvmti().class_modifiers(class), superclass })
    }

    fn interfaces(&self, class: ClassId) -> Vec<ClassId> {
        jvmti().interfaces(self.jni, self.get(class)).into_iter().map(|interface| self.id(interface)).collect()
    }

    fn methods(&self, class: ClassId, name: &[u8]) -> Vec<naming::MethodId> {
        let all = jvmti().methods(self.get(class)).unwrap_or_default().into_iter();
        all.filter(|&method| jvmti().method_name(method) == name).map(|method| naming::MethodId(method.0)).collect()
    }

    fn field_flags(&self, class: ClassId, field: &Member) -> Option<u16> {
        jvmti().field_modifiers(self.get(class), &field.name, &field.descriptor)
    }

    fn subtypes(&self, class: ClassId, most: usize) -> Option<Vec<ClassId>> {
        let (class, (version, all)) = (self.get(class), self.all());
        let is_below = |&other: &Ref| self.jni.is_subtype(other, class) && !self.jni.is_same(other, class);
        let below = all.iter().copied().filter(is_below).filter(|&subtype| jvmti().is_prepared(subtype));
        let subtypes = Vec::from_iter(below.take(most + 1).map(|subtype| self.id(subtype)));
        (*version != 0 && !all.is_empty() && subtypes.len() <= most).then_some(subtypes)
    }

    fn subtypes_version(&self, _class: ClassId) -> u64 {
        self.all().0
    }

    fn method(&self, id: naming::MethodId) -> Option<Method> {
        let (class, method, jvmti) = (self.id(self.holder(id)?), MethodId(id.0), jvmti());
        let (name, descriptor) = (jvmti.method_name(method), jvmti.method_descriptor(method));
        Some(Method { class, name, descriptor, flags: jvmti.modifiers(method) })
    }

    fn code(&self, id: naming::MethodId) -> Option<Code> {
        let (method, bytes) = (MethodId(id.0), jvmti().bytecodes(MethodId(id.0)));
        let pool = jvmti().counted_pool(self.holder(id)?)?;
        // HotSpot only ever adds to the pool of a class that is redefined. OpenJ9 makes a new one.
        let fits = !(jvm().is_openj9() && jvmti().is_obsolete(method));
        fits.then(|| Code::with_pool(bytes, &pool))?
    }

    fn named_class(&self, method: naming::MethodId, _at: usize, name: &[u8]) -> Option<ClassId> {
        // Finding a class by its name would run its loader. Most are at hand without the list of that loader's.
        let (own, is_it) = (self.holder(method)?, |class: &Ref| jvmti().class_name(*class) == name);
        let inherited = std::iter::successors(Some(own), |&class| self.jni.superclass(class)).find(is_it);
        Some(self.id(inherited.or_else(|| jvmti().classes_seen_by(self.jni, own).into_iter().find(is_it))?))
    }
}
