//! The runtime's view of a stopped JVM, in terms of the bridge.

use evtrace_runtime::vm::{Field, Idle, JavaThread, Oop, OwnerQuery, Status, Weak, World};

use crate::ffi;

impl ffi::World {
    fn oop(&self, address: usize) -> Option<Oop<'_>> {
        // SAFETY: each caller passes an address that this world has given, and no object moves while it lasts.
        unsafe { Oop::from_raw(address) }
    }

    /// `sorts` are the ways in which the field's descriptor may begin.
    fn read(&self, object: Oop, field: &Field, sorts: &[&[u8]], index: u32) -> Option<i64> {
        let [class_name, name, descriptor] = [field.class, field.name, field.descriptor].map(|text| text.to_bytes());
        assert!(sorts.iter().any(|sort| descriptor.starts_with(sort)), "the field is of another sort");
        let (field, mut value) = (ffi::Field { class_name, name, descriptor }, 0);
        // SAFETY: an `Oop` is an address that this world has given.
        unsafe { ffi::world_read(self, object.raw(), &field, index, &mut value) }.then_some(value)
    }
}

impl World for ffi::World {
    fn find_owners(&self, queries: &mut [OwnerQuery]) {
        let ask = |query: &OwnerQuery| ffi::OwnerQuery { weak: query.object.raw(), role: query.role.into(), owner: 0 };
        let mut asked: Vec<_> = queries.iter().map(ask).collect();
        // SAFETY: the queries borrow the references, so none is released meanwhile.
        unsafe { ffi::world_find_owners(self, &mut asked) };
        queries.iter_mut().zip(asked).for_each(|(query, answer)| query.owner = answer.owner);
    }

    fn for_each_thread(&self, visit: &mut dyn FnMut(&dyn JavaThread, Option<Idle>)) {
        for thread in (0..ffi::world_thread_count(self)).map(|index| ffi::world_thread(self, index)) {
            visit(thread, thread.idle());
        }
    }

    fn threads(&self) -> Vec<(u64, Oop<'_>)> {
        let entry =
            |index| Some((ffi::world_thread(self, index).id(), self.oop(ffi::world_thread_object(self, index))?));
        (0..ffi::world_thread_count(self)).filter_map(entry).collect()
    }

    fn meet(&self, thread: Oop) {
        // SAFETY: an `Oop` is an address that this world has given. The JVM checks that it is a thread's.
        unsafe { ffi::world_meet(self, thread.raw()) };
    }

    fn status(&self, thread: Oop) -> Status {
        // SAFETY: as above.
        match unsafe { ffi::world_status(self, thread.raw()) } {
            ffi::Status::Parked => Status::Parked,
            ffi::Status::Ready => Status::Ready,
            ffi::Status::Ended => Status::Ended,
            _ => Status::Other,
        }
    }

    fn has_virtual_threads(&self) -> bool {
        ffi::world_has_virtual_threads(self)
    }

    fn resolve(&self, weak: &Weak) -> Option<Oop<'_>> {
        // SAFETY: each `Weak` is from `object_weak`, and is gone once it is released.
        self.oop(unsafe { ffi::world_resolve(self, weak.raw()) })
    }

    fn reference(&self, object: Oop, field: &Field) -> Option<Oop<'_>> {
        self.oop(self.read(object, field, &[b"L"], 0)? as usize)
    }

    fn number(&self, object: Oop, field: &Field) -> Option<i64> {
        self.read(object, field, &[b"I", b"J"], 0)
    }

    fn element(&self, object: Oop, field: &Field, index: u32) -> Option<Oop<'_>> {
        self.oop(self.read(object, field, &[b"[L"], index)? as usize)
    }

    fn restart_allocation_sampling(&self) {
        ffi::world_restart_allocation_sampling(self);
    }
}
