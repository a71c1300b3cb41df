//! What the natives of the hooks in `java.util.concurrent` need from the agent.

use evtrace_natives::locks::{Caller, LockHost, OpenWaits};
use evtrace_natives::sys::jobject;
use evtrace_runtime::vm::{JavaThread, Object};
use evtrace_runtime::{Recorder, TraceManager};

use super::blocked::{self, WAITS};
use crate::jvm::{Global, Jni, Ref, jvm};
use crate::objects::Instance;
use crate::threads::Subject;
use crate::tracer;

pub(super) struct Agent;

impl LockHost for Agent {
    type Kept = Global;

    fn manager() -> Option<&'static TraceManager> {
        tracer::manager()
    }

    fn open_waits() -> &'static OpenWaits<Global> {
        &WAITS
    }

    fn record<R: Default>(id: u64, work: impl FnOnce(&mut Recorder) -> R) -> R {
        tracer::record(id, work)
    }

    unsafe fn inspect<R: Default>(
        Caller { env, thread, id }: Caller,
        object: jobject,
        work: impl FnOnce(&mut Recorder, &dyn JavaThread, Option<&dyn Object>) -> R,
    ) -> R {
        // SAFETY: all three are arguments of a native method.
        let (jni, thread, object) = unsafe { (Jni::from_raw(env), Ref::from_raw(thread), Ref::from_raw(object)) };
        let object = object.non_null().map(|object| Instance::new(jni, object));
        tracer::record(id, |recorder| work(recorder, &Subject { jni, thread, id }, object.as_ref().map(|it| it as _)))
    }

    unsafe fn keep(Caller { env, id, .. }: Caller, thread: jobject) -> Option<Global> {
        // SAFETY: both are arguments of a native method.
        blocked::keep(&unsafe { Subject { jni: Jni::from_raw(env), thread: Ref::from_raw(thread), id } })
    }

    fn forget(thread: Global) {
        jvm().jni().into_iter().zip([thread]).for_each(|(jni, thread)| blocked::forget(jni, thread));
    }
}
