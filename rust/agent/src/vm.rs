//! The JVM, as the runtime wants to see it.

use std::cell::RefCell;

use evtrace_runtime::Cause;
use evtrace_runtime::config::Config;
use evtrace_runtime::vm::{Collections, Idle, JavaThread, Object, OwnerQuery, Vm, WantedOwner, Weak, World};

use crate::jvm::{Jni, Ref, jvm, jvmti, state};
use crate::objects::{self, Instance};
use crate::threads::Subject;
use crate::tracer::guarded;
use crate::{allocations, collections, locks, sampling, sources};

pub(crate) struct AgentVm;

/// JVMTI cannot stop the world for an agent's work, so this one runs on.
struct RunningWorld<'a> {
    jni: Jni<'a>,
    /// The owners that have been found. Some may be virtual threads, which JVMTI does not list.
    owners: RefCell<Vec<Ref<'a>>>,
}

impl Vm for AgentVm {
    fn heap_epoch(&self) -> u64 {
        collections::heap_epoch()
    }

    fn collections(&self) -> Option<Collections> {
        collections::so_far()
    }

    fn weak_address(&self, weak: &Weak) -> Option<usize> {
        objects::address(weak)
    }

    fn release_weak(&self, weak: Weak) {
        objects::release(weak);
    }

    fn at_safepoint(&self, task: &mut (dyn FnMut(&dyn World) + Send)) {
        let jni = jvm().jni().expect("recordings are steered by the JVM's own threads");
        let mut run = |jni: Jni| task(&RunningWorld { jni, owners: RefCell::default() });
        if jni.in_frame(1 << 15, &mut run).is_none() {
            run(jni);
        }
    }

    fn prepare(&self, config: &mut Config) -> Result<(), String> {
        sources::prepare(config)
    }

    fn conclude(&self) {
        sources::conclude();
    }

    fn start_ticker(&self) -> bool {
        jvm().spawn(c"evtrace ticker", || guarded(|manager| manager.run_ticker())).is_some()
    }

    fn request_samples(&self, methods: bool, owners: &mut [WantedOwner], unnamed_owner: bool) {
        sampling::tick(methods, owners, unnamed_owner);
    }

    fn polls_in_loops(&self) -> bool {
        jvm().hotspot.as_ref().is_none_or(|hotspot| hotspot.polls_in_loops())
    }

    fn description(&self) -> String {
        format!("{}, with the agent", jvm().description())
    }

    /// Without the arguments, which may hold secrets.
    fn program(&self) -> String {
        jvmti().property(c"sun.java.command").unwrap_or_default().split(' ').next().unwrap_or_default().into()
    }
}

impl World for RunningWorld<'_> {
    fn find_owners(&self, queries: &mut [OwnerQuery]) {
        for query in queries {
            let Some(lock) = objects::strengthen(self.jni, query.object) else { continue };
            let (owner, thread) = locks::owner(self.jni, lock, query.role);
            query.owner = owner;
            self.owners.borrow_mut().extend(thread);
        }
    }

    fn for_each_thread(&self, visit: &mut dyn FnMut(&dyn JavaThread, Option<Idle>)) {
        let known = [self.owners.take(), locks::blocked_virtual_threads(self.jni)].concat();
        let unlisted = known.into_iter().map(|thread| Subject::new(self.jni, thread)).filter(Subject::is_virtual);
        let listed = jvmti().threads(self.jni).into_iter().map(|thread| Subject::new(self.jni, thread).or_mounted());
        for thread in listed.chain(unlisted) {
            let blocker = thread.park_blocker().map(|blocker| Instance::new(self.jni, blocker));
            let idle = match jvmti().thread_state(thread.thread) {
                bits if bits & state::PARKED != 0 => Some((Cause::Park, blocker.as_ref().map(|it| it as &dyn Object))),
                bits if bits & state::IN_OBJECT_WAIT != 0 => Some((Cause::Wait, None)),
                _ => None,
            };
            visit(&thread, idle);
        }
    }

    fn restart_allocation_sampling(&self) {
        guarded(|manager| allocations::follow(manager.allocation_interval()));
    }
}
