//! Objects, as the runtime wants to see them. JVMTI hides their addresses, so a tag stands in for one.

use std::cell::Cell;

use evtrace_runtime::vm::{Object, Weak};
use parking_lot::Mutex;

use crate::jvm::{Jni, Ref, WeakGlobal, jvm, jvmti};

/// The latest tag. The mutex also keeps two threads from tagging one object.
static LAST_TAG: Mutex<usize> = Mutex::new(0);

/// What a [`Weak`] points to.
struct Tracked {
    weak: WeakGlobal,
    /// Zero if it was never asked for, as for a sampled allocation.
    tag: usize,
}

pub(crate) struct Instance<'a> {
    jni: Jni<'a>,
    object: Ref<'a>,
    tag: Cell<usize>,
}

impl<'a> Instance<'a> {
    /// `object` must not be null.
    pub fn new(jni: Jni<'a>, object: Ref<'a>) -> Self {
        Self { jni, object, tag: 0.into() }
    }
}

impl Object for Instance<'_> {
    fn address(&self) -> usize {
        if self.tag.get() == 0 {
            self.tag.set(jvmti().tag(self.object) as usize);
        }
        if self.tag.get() == 0 {
            let mut last = LAST_TAG.lock();
            if jvmti().tag(self.object) == 0 {
                *last += 1;
                jvmti().set_tag(self.object, *last as i64);
            }
            self.tag.set(jvmti().tag(self.object) as usize);
        }
        self.tag.get()
    }

    fn class_name(&self) -> Vec<u8> {
        jvmti().class_name(self.jni.class_of(self.object))
    }

    fn denoted_class(&self) -> Option<Vec<u8>> {
        // Only `Class` is its own class.
        let class = self.jni.class_of(self.object);
        let is_class = self.jni.is_same(class, self.jni.class_of(class)) && !jvmti().is_primitive(self.object);
        is_class.then(|| jvmti().class_name(self.object))
    }

    fn weak(&self) -> Option<Weak> {
        let tracked = Box::new(Tracked { weak: WeakGlobal::new(self.jni, self.object)?, tag: self.tag.get() });
        // SAFETY: the box is new, and the functions below follow and release it.
        Some(unsafe { Weak::from_raw(Box::into_raw(tracked).expose_provenance()) })
    }
}

fn tracked(weak: &Weak) -> &Tracked {
    // SAFETY: each `Weak` is from `Instance::weak`, and its box lives until `release` takes it.
    unsafe { &*std::ptr::with_exposed_provenance(weak.raw()) }
}

pub(crate) fn strengthen<'a>(jni: Jni<'a>, weak: &Weak) -> Option<Ref<'a>> {
    tracked(weak).weak.upgrade(jni)
}

pub(crate) fn address(weak: &Weak) -> Option<usize> {
    let tracked = tracked(weak);
    (!jvm().jni().is_some_and(|jni| tracked.weak.has_died(jni))).then_some(tracked.tag)
}

pub(crate) fn release(weak: Weak) {
    // SAFETY: each `Weak` is from `Instance::weak`, and is the only one of its box.
    drop(unsafe { Box::from_raw(std::ptr::with_exposed_provenance_mut::<Tracked>(weak.raw())) });
}
