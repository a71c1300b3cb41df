//! The JVM that has loaded the agent. All calls into it, and so nearly all `unsafe`, are in this module.

mod events;
mod extensions;
mod hotspot;
mod jni;
mod jvmti;
mod members;
pub(crate) mod workers;

use std::ptr::null_mut;
use std::sync::OnceLock;

pub(crate) use events::callback;
use evtrace_natives::sys::{self, JavaVM};
use extensions::Extensions;
use hotspot::HotSpot;
pub(crate) use jni::{Field, Function, Global, Jni, Native, Ref, Static};
pub(crate) use jvmti::{Callbacks, Capabilities, Capability, Error, Event, Jvmti, Line, MethodId, state};
use jvmti_bindings::sys::jvmti::{JVMTI_VERSION_11, JVMTI_VERSION_21};

/// OpenJ9 offers virtual threads only to an agent that asks for the first.
const JVMTI_VERSIONS: [i32; 2] = [JVMTI_VERSION_21, JVMTI_VERSION_11];

static JVM: OnceLock<Jvm> = OnceLock::new();

pub(crate) struct Jvm {
    vm: *mut JavaVM,
    pub jvmti: Jvmti,
    pub extensions: Extensions,
    pub hotspot: Option<HotSpot>,
}

// SAFETY: any thread may use the `JavaVM`.
unsafe impl Send for Jvm {}
// SAFETY: as above.
unsafe impl Sync for Jvm {}

/// Only for what runs after [`Jvm::connect`] has succeeded, as every hook and event does.
pub(crate) fn jvm() -> &'static Jvm {
    JVM.get().expect("the agent is loaded")
}

pub(crate) fn jvmti() -> Jvmti {
    jvm().jvmti
}

/// A reference that does not keep its object alive. It leaks if a thread that is not the JVM's drops it.
pub(crate) struct WeakGlobal(Global);

impl WeakGlobal {
    pub fn new(jni: Jni, object: Ref) -> Option<Self> {
        jni.keep_weakly(object).map(Self)
    }

    pub fn upgrade<'a>(&self, jni: Jni<'a>) -> Option<Ref<'a>> {
        jni.localise(self.0.get())
    }

    pub fn has_died(&self, jni: Jni) -> bool {
        jni.is_same(self.0.get(), Ref::NULL)
    }
}

impl Drop for WeakGlobal {
    fn drop(&mut self) {
        // SAFETY: the reference has come from `keep_weakly`, and this is its end.
        jvm().jni().inspect(|jni| unsafe { jni.release_weak(&self.0) });
    }
}

impl Jvm {
    /// # Safety
    /// `vm` must be the running JVM.
    pub unsafe fn connect(vm: *mut JavaVM) -> Option<&'static Self> {
        if JVM.get().is_none() {
            let mut env = null_mut();
            // SAFETY: the caller vouches for `vm`.
            JVMTI_VERSIONS.into_iter().find(|&version| unsafe { ((**vm).v1_2.GetEnv)(vm, &mut env, version) } == 0)?;
            let jvmti = Jvmti(env.cast());
            // SAFETY: as above.
            let hotspot = HotSpot::find(unsafe { (**vm).v1_2.GetEnv } as *const _);
            JVM.get_or_init(|| Self { vm, jvmti, extensions: Extensions::find(jvmti), hotspot });
        }
        JVM.get()
    }

    /// The JVM's name and version.
    pub fn description(&self) -> String {
        let [name, version] = [c"java.vm.name", c"java.vm.version"].map(|name| self.jvmti.property(name));
        format!("{} {}", name.as_deref().unwrap_or("this JVM"), version.unwrap_or_default()).trim_end().into()
    }

    /// OpenJ9 is told by the event that only it has, since its name is not set while agents load.
    pub fn is_openj9(&self) -> bool {
        self.extensions.instrumentable_alloc.is_some()
    }

    /// Runs `work` in a frame of its own, if the calling thread is one of the JVM's.
    pub fn with_jni<R>(&self, work: impl FnOnce(Jni) -> R) -> Option<R> {
        self.jni()?.in_frame(0, work)
    }

    /// The local references that are made through the result last until the thread returns to Java.
    pub fn jni(&self) -> Option<Jni<'static>> {
        let mut env = null_mut();
        // SAFETY: the JVM outlives the agent, and on success `env` is the calling thread's.
        unsafe {
            let status = ((**self.vm).v1_2.GetEnv)(self.vm, &mut env, sys::JNI_VERSION_1_8);
            (status == sys::JNI_OK).then(|| Jni::from_raw(env.cast()))
        }
    }
}
