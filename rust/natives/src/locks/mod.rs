//! The native methods of `LockHooks.java`, for every front end. None throws, or allocates on the Java heap.

mod open_waits;
mod pools;
mod table;

use evtrace_runtime::vm::{JavaThread, Object};
use evtrace_runtime::{Recorder, TraceManager};
pub use open_waits::{Blocked, Key, OpenWaits};
pub use table::table;

use crate::sys::{JNIEnv, jobject};

/// The thread that has called a native method.
#[derive(Clone, Copy)]
pub struct Caller {
    /// Its interface.
    pub env: *mut JNIEnv,
    /// A reference to its `Thread`, which may be virtual.
    pub thread: jobject,
    /// The id of that.
    pub id: u64,
}

/// What the lock hooks need from a front end.
pub trait LockHost: 'static {
    /// What it keeps while a thread waits.
    type Kept: Send;

    /// The tracer, if there is one.
    fn manager() -> Option<&'static TraceManager>;

    /// Always the same.
    fn open_waits() -> &'static OpenWaits<Self::Kept>;

    /// Lends `work` the recorder of the calling thread, which has this id. `work` may not call into the JVM.
    fn record<R: Default>(id: u64, work: impl FnOnce(&mut Recorder) -> R) -> R;

    /// The same, with a view of the thread, and of `object` unless that is null. It is dearer.
    ///
    /// # Safety
    /// The references must be arguments of the native method that is running.
    unsafe fn inspect<R: Default>(
        caller: Caller,
        object: jobject,
        work: impl FnOnce(&mut Recorder, &dyn JavaThread, Option<&dyn Object>) -> R,
    ) -> R;

    /// The wait of `thread` begins.
    ///
    /// # Safety
    /// As for [`Self::inspect`].
    unsafe fn keep(_caller: Caller, _thread: jobject) -> Option<Self::Kept> {
        None
    }

    /// That wait has ended. The caller is its thread.
    fn forget(_kept: Self::Kept) {}

    /// Whether the calling thread may hold a lock that does not name its owner. It is asked within [`Self::inspect`].
    fn may_be_unnamed_owner() -> bool {
        false
    }
}
