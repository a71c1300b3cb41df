//! The agent's own threads in the JVM.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use evtrace_natives::sys::{self, JavaVMAttachArgs};
use parking_lot::{Condvar, Mutex};

use super::{Jni, Jvm};

/// The JVM need not be kept waiting longer for a thread that is busy.
const PATIENCE: Duration = Duration::from_millis(20);

static ARE_DISMISSED: AtomicBool = AtomicBool::new(false);
static RUNNING: Mutex<usize> = Mutex::new(0);
static ONE_ENDED: Condvar = Condvar::new();

/// Whether each thread is to return from its work, since the JVM ends.
pub(crate) fn are_dismissed() -> bool {
    ARE_DISMISSED.load(Relaxed)
}

/// Has the threads leave the JVM, once `wake` has roused them. At its exit, HotSpot would otherwise wait 0.3 s for them
/// to come out of native code.
pub(crate) fn dismiss(wake: impl FnOnce()) {
    ARE_DISMISSED.store(true, Relaxed);
    wake();
    ONE_ENDED.wait_while_for(&mut RUNNING.lock(), |running| *running > 0, PATIENCE);
}

impl Jvm {
    /// Runs `work` on a new daemon thread of the JVM, outside the program's thread groups.
    pub fn spawn(&'static self, name: &'static CStr, work: impl FnOnce() + Send + 'static) -> Option<()> {
        let group = self.with_jni(|jni| jni.keep(self.jvmti.system_thread_group(jni)?))??;
        let run = move || {
            let (vm, mut env) = (self.vm, null_mut());
            let mut arguments = JavaVMAttachArgs {
                version: sys::JNI_VERSION_1_8,
                name: name.as_ptr().cast_mut(),
                group: group.get().raw(),
            };
            // SAFETY: the JVM outlives the agent, the arguments outlive the call, and the thread
            // detaches only once it is done with the JVM.
            unsafe {
                if ((**vm).v1_4.AttachCurrentThreadAsDaemon)(vm, &mut env, (&raw mut arguments).cast()) == sys::JNI_OK {
                    Jni::from_raw(env.cast()).release(group);
                    work();
                    ((**vm).v1_4.DetachCurrentThread)(vm);
                }
            }
            *RUNNING.lock() -= 1;
            ONE_ENDED.notify_one();
        };
        let mut running = RUNNING.lock();
        std::thread::Builder::new().name(name.to_string_lossy().into()).spawn(run).ok().map(|_| *running += 1)
    }
}
