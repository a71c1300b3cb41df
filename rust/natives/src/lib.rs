//! The native methods behind `sun.evtracing.EventTracing`, for any JVM.
//!
//! They run in the JVM's native state, where they may block without holding up a safepoint.

mod env;
mod failure;
pub mod locks;
mod methods;

use std::sync::OnceLock;

use evtrace_runtime::{Recorder, TraceManager};
pub use jni_sys as sys;

/// What the natives need from a front end, beyond JNI.
pub trait Host: Sync {
    /// The tracer.
    fn manager(&self) -> &'static TraceManager;

    /// The `Thread.threadId()` of the calling thread, which may be virtual.
    fn current_thread_id(&self) -> u64;

    /// Lends `work` a recorder for the calling thread. `work` may not call into the JVM.
    fn with_recorder(&self, work: &mut dyn FnMut(&mut Recorder)) {
        work(&mut Recorder::new(self.manager(), self.current_thread_id()));
    }

    /// Calls [`Recorder::write_group`] for the calling thread.
    ///
    /// # Safety
    /// `object` must be a live, non-null JNI reference of the calling thread.
    unsafe fn write_group(&self, sequence: u64, object: sys::jobject);
}

static HOST: OnceLock<&'static dyn Host> = OnceLock::new();

/// Binds the natives of `class`. If that fails, the result is false and an exception is pending.
///
/// # Safety
/// `env` must be the calling thread's, in a native method, and `class` a live reference to a class.
pub unsafe fn register(host: &'static dyn Host, env: *mut sys::JNIEnv, class: sys::jclass) -> bool {
    HOST.get_or_init(|| host);
    // SAFETY: the caller vouches for both, and each function in the table has the signature that it is listed with.
    unsafe { env::Env::register(env, class, &methods::table()) }.is_ok()
}
