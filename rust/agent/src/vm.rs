//! The JVM, as the runtime wants to see it.

use evtrace_runtime::config::Config;
use evtrace_runtime::vm::{Collections, Vm, WantedOwner, Weak, World};

use crate::jvm::{Jni, jvm, jvmti};
use crate::tracer::guarded;
use crate::world::RunningWorld;
use crate::{collections, objects, sampling, sources};

pub(crate) struct AgentVm;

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
        let mut run = |jni: Jni| task(&RunningWorld::new(jni));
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
