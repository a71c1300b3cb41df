//! What the natives of `LockHooks.java` need from a patched JVM.

use evtrace_natives::locks::{self, Caller, LockHost, OpenWaits};
use evtrace_natives::sys::{self, JNIEnv, JNINativeMethod, jobject};
use evtrace_runtime::vm::{JavaThread, Object};
use evtrace_runtime::{Recorder, TraceManager};

use crate::{ffi, hooks, lifecycle};

/// # Safety
/// `env` must be the calling thread's `JNIEnv*`, and `class_reference` a live reference to `LockHooks`.
pub(crate) unsafe fn register_lock_hooks(env: usize, class_reference: usize) -> bool {
    let methods = locks::table::<PatchedJvm>().into_iter().map(|(name, descriptor, function)| JNINativeMethod {
        name: name.as_ptr().cast_mut(),
        signature: descriptor.as_ptr().cast_mut(),
        fnPtr: function,
    });
    let (methods, env) = (Vec::from_iter(methods), std::ptr::with_exposed_provenance_mut::<JNIEnv>(env));
    let class = std::ptr::with_exposed_provenance_mut(class_reference);
    // SAFETY: the caller vouches for both, and the table for the types of its functions.
    unsafe { ((**env).v1_6.RegisterNatives)(env, class, methods.as_ptr(), methods.len() as i32) == sys::JNI_OK }
}

type Work<'a> = dyn FnMut(&mut Recorder, &dyn JavaThread, Option<&dyn Object>) + 'a;

/// Work for which the calling thread must enter the JVM.
pub(crate) struct Inspection<'a>(&'a mut Work<'a>);

/// # Safety
/// `object` must be null or live.
pub(crate) unsafe fn run_inspection(
    inspection: &mut Inspection,
    recorder: &mut hooks::Recorder,
    thread: &ffi::Subject,
    object: *const ffi::Object,
) {
    // SAFETY: the caller vouches for it.
    let object = unsafe { object.as_ref() };
    recorder.with(|recorder| inspection.0(recorder, thread, object.map(|object| object as _)));
}

/// # Safety
/// The calling thread must be in a native method, and `object` null or a live reference.
pub(crate) unsafe fn inspect<R: Default>(
    object: jobject,
    work: impl FnOnce(&mut Recorder, &dyn JavaThread, Option<&dyn Object>) -> R,
) -> R {
    let (mut work, mut result) = (Some(work), None);
    let once: &mut Work =
        &mut |recorder, thread, object| result = work.take().map(|work| work(recorder, thread, object));
    // SAFETY: the caller vouches for both.
    unsafe { ffi::vm_inspect(&mut Inspection(once), object.expose_provenance()) };
    result.unwrap_or_default()
}

pub(crate) struct PatchedJvm;

impl LockHost for PatchedJvm {
    type Kept = ();

    fn manager() -> Option<&'static TraceManager> {
        lifecycle::manager()
    }

    fn open_waits() -> &'static OpenWaits<()> {
        static WAITS: OpenWaits<()> = OpenWaits::empty();
        &WAITS
    }

    fn record<R: Default>(_: u64, work: impl FnOnce(&mut Recorder) -> R) -> R {
        // SAFETY: the recorder is the calling thread's own. That thread is in a native method, where it
        // runs no hook until `work` has returned.
        unsafe { &mut *ffi::vm_current_recorder() }.with(work)
    }

    unsafe fn inspect<R: Default>(
        _: Caller,
        object: jobject,
        work: impl FnOnce(&mut Recorder, &dyn JavaThread, Option<&dyn Object>) -> R,
    ) -> R {
        // SAFETY: the caller vouches for the reference.
        unsafe { inspect(object, work) }
    }

    fn may_be_unnamed_owner() -> bool {
        ffi::vm_may_be_unnamed_owner()
    }
}
