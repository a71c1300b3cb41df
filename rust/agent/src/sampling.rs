//! The ticker's samples. JVMTI lets it take another thread's stack, which holds up only that thread.

use std::cell::RefCell;

use evtrace_runtime::vm::WantedOwner;
use evtrace_runtime::{Nanos, clock};
use foldhash::HashMap;

use crate::frames::NATIVE;
use crate::jvm::{Global, Jni, jvm, jvmti, state};
use crate::locks::{self, Budget, successors};
use crate::threads::{Portrait, Subject};
use crate::tracer::record;

/// Listing the threads is dear, and a virtual thread is never in the list. So a miss repeats it only this often.
const LISTING_PAUSE: Nanos = Nanos::millis(100);

/// Java 21 pauses the JVM for the stack of a virtual thread that has no carrier.
static VIRTUAL: Budget = Budget::new(200);

#[derive(Default)]
struct Owners {
    /// Those of the tick before.
    wanted: Vec<u32>,
    /// The platform threads that have been wanted, by the low half of their ids.
    threads: HashMap<u32, Global>,
    next_listing: Nanos,
}

thread_local! {
    static OWNERS: RefCell<Owners> = RefCell::default();
}

pub(crate) fn tick(methods: bool, owners: &mut [WantedOwner], unnamed_owner: bool) {
    jvm().jni().and_then(|jni| {
        jni.in_frame(1 << 12, |jni| {
            if methods {
                sample_methods(jni);
            }
            if unnamed_owner || !owners.is_empty() {
                locks::sample_unseen_owners(jni);
                OWNERS.with_borrow_mut(|known| known.sample(jni, owners));
            }
        })
    });
}

fn sample_methods(jni: Jni) {
    for thread in jvmti().threads(jni) {
        let thread = Subject::new(jni, thread).or_mounted();
        let bits = jvmti().thread_state(thread.thread) & (state::RUNNABLE | state::IN_NATIVE | state::SUSPENDED);
        let portrait = (bits == state::RUNNABLE).then(|| Portrait::of(&thread));
        // It may have gone to sleep since, and the JVM's own threads have no frames.
        if let Some(portrait) = portrait.filter(|it| it.frames.first().is_some_and(|top| top.position != NATIVE)) {
            record(0, |recorder| recorder.sample_method(&portrait, 1));
        }
    }
}

impl Owners {
    /// Samples only those that the tick before wanted too. The ticker must wait for each, and a short hold
    /// would be over by then.
    fn sample(&mut self, jni: Jni, owners: &mut [WantedOwner]) {
        let before = std::mem::replace(&mut self.wanted, owners.iter().map(|owner| owner.id).collect());
        for owner in owners {
            owner.found = true;
            if before.binary_search(&owner.id).is_err() {
                continue;
            }
            let sample = |thread| record(0, |recorder| recorder.sample_owner(&Subject::new(jni, thread), clock::now()));
            if let Some(thread) = self.find(jni, owner.id).and_then(|thread| jni.localise(thread.get())) {
                sample(thread);
            } else if let Some(thread) = successors::find(jni, owner.id) {
                VIRTUAL.spend(|| sample(thread));
            }
        }
    }

    fn find(&mut self, jni: Jni, id: u32) -> Option<&Global> {
        if !self.threads.contains_key(&id) && clock::now() >= self.next_listing {
            self.next_listing = clock::now() + LISTING_PAUSE;
            self.threads.drain().for_each(|(_, thread)| jni.release(thread));
            let entry = |thread| Some((Subject::new(jni, thread).id as u32, jni.keep(thread)?));
            self.threads.extend(jvmti().threads(jni).into_iter().filter_map(entry));
        }
        self.threads.get(&id)
    }
}
