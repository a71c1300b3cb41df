//! Gives the JVM the package `sun.evtracing`.

use std::sync::Once;

use evtrace_natives::{Host, sys};
use evtrace_runtime::{Recorder, TraceManager};

use crate::jvm::{Jni, Ref, jvm, jvmti};
use crate::objects::Instance;
use crate::threads::Subject;
use crate::tracer::{self, record};
use crate::{binder, classes};

struct AgentHost;

/// It is done once.
pub(crate) fn define(jni: Jni) {
    static DONE: Once = Once::new();
    let warn = || tracer::tell("warning: sun.evtracing was loaded before the agent, and stays switched off");
    DONE.call_once(|| define_classes(jni).unwrap_or_else(warn));
}

fn define_classes(jni: Jni) -> Option<()> {
    let main = classes::define(jni, "sun/evtracing/", c"sun/evtracing/EventTracing")?;
    // SAFETY: the function is a static native method that returns a boolean.
    unsafe { binder::bind(jni, main, &[(c"registerNatives", c"()Z", register_natives as _)]) }
}

extern "system" fn register_natives(jni: Jni, class: Ref) -> bool {
    // SAFETY: both are arguments of a native method.
    unsafe { evtrace_natives::register(&AgentHost, jni.raw(), class.raw()) }
}

fn with_current<R: Default>(work: impl FnOnce(&Subject) -> R) -> R {
    jvm().with_jni(|jni| Some(work(&Subject::new(jni, jvmti().current_thread(jni)?)))).flatten().unwrap_or_default()
}

impl Host for AgentHost {
    fn manager(&self) -> &'static TraceManager {
        tracer::manager().expect("the classes are defined after the tracer is made")
    }

    fn current_thread_id(&self) -> u64 {
        with_current(|thread| thread.id)
    }

    fn with_recorder(&self, work: &mut dyn FnMut(&mut Recorder)) {
        record(self.current_thread_id(), work);
    }

    unsafe fn write_group(&self, sequence: u64, object: sys::jobject) {
        // SAFETY: the caller vouches for the reference.
        let object = unsafe { Ref::from_raw(object) };
        with_current(|thread| {
            record(thread.id, |recorder| recorder.write_group(thread, sequence, &Instance::new(thread.jni, object)));
        });
    }
}
