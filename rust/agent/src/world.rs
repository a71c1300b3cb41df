//! What the runtime sees in place of a safepoint. JVMTI cannot stop the world for an agent's work, so this one runs on.

use std::cell::{OnceCell, RefCell};
use std::iter::successors;
use std::ptr::with_exposed_provenance_mut;

use evtrace_runtime::vm::{self, Idle, JavaThread, Object, Oop, OwnerQuery, Status, Weak, World};
use evtrace_runtime::{Cause, LockRole, Nanos, clock};
use foldhash::HashMap;

use crate::jvm::{Field, Global, Jni, Ref, jvmti, state};
use crate::objects::{self, Instance};
use crate::threads::Subject;
use crate::tracer::guarded;
use crate::{allocations, initialisers, locks, threads};

/// JVMTI pauses the JVM for each monitor whose owner it is asked for, and there may be thousands.
const LONGEST_ASKING: Nanos = Nanos::millis(2000);

/// For each field that has been found, its class and its id.
type Found<'a, T> = RefCell<HashMap<vm::Field, (Ref<'a>, Option<Field<T>>)>>;

/// An [`Oop`] is a local reference in the frame of its `Jni`.
pub(crate) struct RunningWorld<'a> {
    jni: Jni<'a>,
    /// The threads that JVMTI may not list.
    met: RefCell<Vec<Ref<'a>>>,
    has_virtual_threads: OnceCell<bool>,
    references: Found<'a, Global>,
    ints: Found<'a, i32>,
    longs: Found<'a, i64>,
}

impl<'a> RunningWorld<'a> {
    pub fn new(jni: Jni<'a>) -> Self {
        let (met, has_virtual_threads, references, ints, longs) = Default::default();
        Self { jni, met, has_virtual_threads, references, ints, longs }
    }

    fn oop(&self, object: Ref<'a>) -> Option<Oop<'_>> {
        // SAFETY: the reference lives as long as this world, and `follow` gives it back.
        unsafe { Oop::from_raw(object.raw().expose_provenance()) }
    }

    fn follow(&self, object: Oop) -> Ref<'a> {
        // SAFETY: each `Oop` is from `oop`.
        unsafe { Ref::from_raw(with_exposed_provenance_mut(object.raw())) }
    }

    fn subjects(&self) -> impl Iterator<Item = Subject<'a>> {
        let (jni, known) = (self.jni, [self.met.borrow().clone(), locks::blocked_virtual_threads(self.jni)].concat());
        let listed = jvmti().threads(jni).into_iter().map(move |thread| Subject::new(jni, thread).or_mounted());
        let has_ended = |thread: &Subject| jvmti().thread_state(thread.thread) & state::TERMINATED != 0;
        let known = known.into_iter().map(move |thread| Subject::new(jni, thread));
        listed.chain(known.filter(move |thread| thread.is_virtual() || has_ended(thread)))
    }

    /// The field's class is sought among those of the object, since `FindClass` would initialise it.
    fn read<T, R>(
        &self,
        (object, field): (Oop, &vm::Field),
        found: &Found<'a, T>,
        find: impl FnOnce(Ref) -> Option<Field<T>>,
        read: impl FnOnce(Ref, &Field<T>) -> R,
    ) -> Option<R> {
        let (jni, object, mut found) = (self.jni, self.follow(object), found.borrow_mut());
        if !found.contains_key(field) {
            let mut classes = successors(Some(jni.class_of(object)), |&class| jni.superclass(class));
            let class = classes.find(|&class| jvmti().class_name(class) == field.class.to_bytes())?;
            found.insert(*field, (class, find(class)));
        }
        let (class, id) = &found[field];
        id.as_ref().filter(|_| jni.is_instance(object, *class)).map(|id| read(object, id))
    }

    fn object(&self, object: Oop, field: &vm::Field, sort: &[u8]) -> Option<Ref<'a>> {
        assert!(field.descriptor.to_bytes().starts_with(sort), "the field is of another sort");
        let find = |class: Ref| self.jni.object_field(class, field.name, field.descriptor);
        self.read((object, field), &self.references, find, |object, id| self.jni.object(object, id))?
    }
}

impl World for RunningWorld<'_> {
    fn find_owners(&self, queries: &mut [OwnerQuery]) {
        let deadline = clock::now() + LONGEST_ASKING;
        for query in queries {
            let Some(lock) = objects::strengthen(self.jni, query.object) else { continue };
            let initialiser = || initialisers::owner(self.jni, lock);
            let (owner, thread) = match (query.role == LockRole::Initialisation).then(initialiser) {
                Some(thread) => (thread.map_or(0, |thread| Subject::new(self.jni, thread).id), thread),
                None => locks::owner(self.jni, lock, clock::now() < deadline),
            };
            query.owner = owner;
            self.met.borrow_mut().extend(thread);
        }
    }

    fn for_each_thread(&self, visit: &mut dyn FnMut(&dyn JavaThread, Option<Idle>)) {
        for thread in self.subjects() {
            let blocker = thread.park_blocker().map(|blocker| Instance::new(self.jni, blocker));
            let idle = match jvmti().thread_state(thread.thread) {
                bits if bits & state::PARKED != 0 => Some((Cause::Park, blocker.as_ref().map(|it| it as &dyn Object))),
                bits if bits & state::IN_OBJECT_WAIT != 0 => Some((Cause::Wait, None)),
                _ => None,
            };
            visit(&thread, idle);
        }
    }

    fn threads(&self) -> Vec<(u64, Oop<'_>)> {
        self.subjects().filter_map(|thread| Some((thread.id, self.oop(thread.thread)?))).collect()
    }

    fn meet(&self, thread: Oop) {
        self.met.borrow_mut().push(self.follow(thread));
    }

    fn status(&self, thread: Oop) -> Status {
        let is_unmounted = || Subject::new(self.jni, self.follow(thread)).is_virtual() && !self.is_mounted(thread);
        match jvmti().thread_state(self.follow(thread)) {
            bits if bits & state::TERMINATED != 0 => Status::Ended,
            bits if bits & state::PARKED != 0 => Status::Parked,
            bits if bits & state::RUNNABLE != 0 && is_unmounted() => Status::Ready,
            _ => Status::Other,
        }
    }

    fn has_virtual_threads(&self) -> bool {
        *self.has_virtual_threads.get_or_init(|| threads::may_be_virtual(self.jni))
    }

    fn resolve(&self, weak: &Weak) -> Option<Oop<'_>> {
        self.oop(objects::strengthen(self.jni, weak)?)
    }

    fn reference(&self, object: Oop, field: &vm::Field) -> Option<Oop<'_>> {
        self.oop(self.object(object, field, b"L")?)
    }

    fn number(&self, object: Oop, field: &vm::Field) -> Option<i64> {
        let (jni, place) = (self.jni, (object, field));
        if field.descriptor == c"J" {
            return self.read(place, &self.longs, |class| jni.long_field(class, field.name), |it, id| jni.long(it, id));
        }
        self.read(place, &self.ints, |class| jni.int_field(class, field.name), |it, id| jni.int(it, id).into())
    }

    fn element(&self, object: Oop, field: &vm::Field, index: u32) -> Option<Oop<'_>> {
        self.oop(self.jni.element_modulo(self.object(object, field, b"[L")?, index)?)
    }

    fn restart_allocation_sampling(&self) {
        guarded(|manager| allocations::follow(manager.allocation_interval()));
    }
}
