//! The JVMTI functions that the agent calls.

use std::ffi::{CStr, c_char};
use std::ptr::{self, null_mut};

use evtrace_runtime::vm::RawFrame;
use jvmti_bindings::sys::jni::{jmethodID, jobject};
use jvmti_bindings::sys::jvmti::{self as sys, jvmtiEnv};
pub(crate) use sys::{
    jvmtiCapabilities as Capabilities, jvmtiError as Error, jvmtiEventCallbacks as Callbacks,
    jvmtiLineNumberEntry as Line,
};

use super::jni::{Jni, Ref};

/// The agent's environment, which any thread of the JVM may use.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Jvmti(pub(super) *mut jvmtiEnv);

// SAFETY: JVMTI's environments are for all threads.
unsafe impl Send for Jvmti {}
// SAFETY: as above.
unsafe impl Sync for Jvmti {}

/// A `jmethodID`, as a [`RawFrame`] has it. Once its class is unloaded, OpenJ9 may crash on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct MethodId(pub u64);

impl MethodId {
    pub fn from_raw(method: jmethodID) -> Self {
        Self(method.expose_provenance() as u64)
    }

    pub(super) fn raw(self) -> jmethodID {
        ptr::with_exposed_provenance_mut(self.0 as usize)
    }
}

/// One of the setters of [`Capabilities`].
pub(crate) type Capability = fn(&mut Capabilities, bool);

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum Event {
    VmInit = sys::JVMTI_EVENT_VM_INIT,
    VmDeath = sys::JVMTI_EVENT_VM_DEATH,
    ClassFileLoad = sys::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
    ClassPrepare = sys::JVMTI_EVENT_CLASS_PREPARE,
    CompiledMethodLoad = sys::JVMTI_EVENT_COMPILED_METHOD_LOAD,
    ContendedEnter = sys::JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
    ContendedEntered = sys::JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
    CollectionStart = sys::JVMTI_EVENT_GARBAGE_COLLECTION_START,
    CollectionFinish = sys::JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
    VmObjectAlloc = sys::JVMTI_EVENT_VM_OBJECT_ALLOC,
    SampledObjectAlloc = sys::JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
}

/// Bits of a thread's state.
pub(crate) mod state {
    pub use super::sys::{
        JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER as BLOCKED, JVMTI_THREAD_STATE_IN_NATIVE as IN_NATIVE,
        JVMTI_THREAD_STATE_IN_OBJECT_WAIT as IN_OBJECT_WAIT, JVMTI_THREAD_STATE_PARKED as PARKED,
        JVMTI_THREAD_STATE_RUNNABLE as RUNNABLE, JVMTI_THREAD_STATE_SLEEPING as SLEEPING,
        JVMTI_THREAD_STATE_SUSPENDED as SUSPENDED, JVMTI_THREAD_STATE_TERMINATED as TERMINATED,
        JVMTI_THREAD_STATE_WAITING as WAITING,
    };
}

/// Calls a function of the environment.
macro_rules! call {
    ($jvmti:expr, $function:ident $(, $argument:expr)*) => {{
        // SAFETY: each JVM from Java 11 on has the entries that are used, a `Ref` is live, and each pointer is
        // valid for what the function writes.
        let error = unsafe { (*(*$jvmti.0).functions).$function.map(|function| function($jvmti.0 $(, $argument)*)) };
        match error.unwrap_or(Error::NOT_AVAILABLE) {
            Error::NONE => Ok(()),
            error => Err(error),
        }
    }};
}
pub(super) use call;

/// Calls a function whose last parameter is its result.
macro_rules! get {
    ($jvmti:expr, $function:ident $(, $argument:expr)*) => {{
        let mut result = Default::default();
        call!($jvmti, $function $(, $argument)*, &raw mut result).ok().map(|()| result)
    }};
}
pub(super) use get;

/// Calls a function whose last parameters are a count and an array, and copies that.
macro_rules! get_list {
    ($jvmti:expr, $function:ident $(, $argument:expr)*) => {{
        let (mut count, mut items) = Default::default();
        let done = call!($jvmti, $function $(, $argument)*, &raw mut count, &raw mut items);
        // SAFETY: the call has allocated that many items.
        done.ok().map(|()| unsafe { $jvmti.take_list(items, count) })
    }};
}
pub(super) use get_list;

/// For what JVMTI has just returned, in the frame of this `Jni`.
pub(super) fn local(_: Jni<'_>, object: jobject) -> Option<Ref<'_>> {
    // SAFETY: each caller passes a local reference of that frame, or null.
    unsafe { Ref::from_raw(object.cast()) }.non_null()
}

pub(super) fn locals(jni: Jni<'_>, objects: Option<Vec<jobject>>) -> Vec<Ref<'_>> {
    objects.into_iter().flatten().filter_map(|object| local(jni, object)).collect()
}

impl Jvmti {
    /// # Safety
    /// `items` must be null, or have come from JVMTI, have `count` items and not be used again.
    pub(super) unsafe fn take_list<T: Copy>(self, items: *mut T, count: i32) -> Vec<T> {
        // SAFETY: the caller vouches for both.
        let list = if count > 0 { unsafe { std::slice::from_raw_parts(items, count as usize) } } else { &[] }.to_vec();
        _ = call!(self, Deallocate, items.cast());
        list
    }

    /// For a string that JVMTI has just returned.
    pub(super) fn take_text(self, text: *mut c_char) -> Vec<u8> {
        // SAFETY: each caller passes a string that JVMTI has allocated, or null, and forgets it.
        unsafe {
            self.take_list(text.cast(), if text.is_null() { 0 } else { CStr::from_ptr(text).count_bytes() as i32 })
        }
    }

    /// A copy that the JVM will free.
    pub fn give(self, bytes: &[u8]) -> Option<*mut u8> {
        let memory: *mut u8 = get!(self, Allocate, bytes.len() as i64)?;
        // SAFETY: the JVM has just allocated that many bytes.
        unsafe { memory.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Some(memory)
    }

    /// The feature release, such as 21. Since Java 11, JVMTI's major version is that too.
    pub fn java_version(self) -> u16 {
        get!(self, GetVersionNumber).map_or(0, sys::version_feature)
    }

    pub fn property(self, name: &CStr) -> Option<String> {
        Some(String::from_utf8_lossy(&self.take_text(get!(self, GetSystemProperty, name.as_ptr())?)).into())
    }

    /// Says whether the agent now has it.
    pub fn add(self, capability: Capability) -> bool {
        let mut wanted = Capabilities::default();
        capability(&mut wanted, true);
        call!(self, AddCapabilities, &wanted).is_ok()
    }

    pub fn set_callbacks(self, callbacks: &Callbacks) -> Option<()> {
        call!(self, SetEventCallbacks, callbacks, size_of_val(callbacks) as i32).ok()
    }

    pub fn switch(self, event: Event, on: bool) -> Option<()> {
        let mode = if on { sys::JVMTI_ENABLE } else { sys::JVMTI_DISABLE };
        call!(self, SetEventNotificationMode, mode, event as u32, null_mut()).ok()
    }

    pub fn set_sampling_interval(self, bytes: i32) -> Option<()> {
        call!(self, SetHeapSamplingInterval, bytes).ok()
    }

    // Threads. What returns references takes the `Jni` in whose frame they live.

    pub fn current_thread(self, jni: Jni<'_>) -> Option<Ref<'_>> {
        local(jni, get!(self, GetCurrentThread)?)
    }

    /// The platform threads.
    pub fn threads(self, jni: Jni<'_>) -> Vec<Ref<'_>> {
        locals(jni, get_list!(self, GetAllThreads))
    }

    pub fn system_thread_group(self, jni: Jni<'_>) -> Option<Ref<'_>> {
        locals(jni, get_list!(self, GetTopThreadGroups)).first().copied()
    }

    /// The bits of [`state`].
    pub fn thread_state(self, thread: Ref) -> i32 {
        get!(self, GetThreadState, thread.raw().cast()).unwrap_or(0)
    }

    /// The nanoseconds for which a platform thread has run. Null stands for the calling one.
    pub fn processor_time(self, thread: Ref) -> Option<i64> {
        get!(self, GetThreadCpuTime, thread.raw().cast())
    }

    /// Fills `frames`, and says how many it wrote.
    pub fn stack(self, thread: Ref, frames: &mut [RawFrame]) -> usize {
        const { assert!(size_of::<RawFrame>() == size_of::<sys::jvmtiFrameInfo>()) };
        let (room, frames) = (frames.len() as i32, frames.as_mut_ptr().cast());
        get!(self, GetStackTrace, thread.raw().cast(), 0, room, frames).unwrap_or(0) as usize
    }

    // Objects

    pub fn tag(self, object: Ref) -> i64 {
        get!(self, GetTag, object.raw().cast()).unwrap_or(0)
    }

    pub fn set_tag(self, object: Ref, tag: i64) {
        _ = call!(self, SetTag, object.raw().cast(), tag);
    }

    /// The platform thread that holds a monitor. This pauses the JVM.
    pub fn monitor_owner<'a>(self, jni: Jni<'a>, object: Ref) -> Option<Ref<'a>> {
        // SAFETY: it has only numbers and pointers.
        let mut usage: sys::jvmtiMonitorUsage = unsafe { std::mem::zeroed() };
        call!(self, GetObjectMonitorUsage, object.raw().cast(), &mut usage).ok()?;
        for list in [usage.waiters, usage.notify_waiters] {
            _ = call!(self, Deallocate, list.cast());
        }
        local(jni, usage.owner)
    }

    // Classes

    pub fn classes(self, jni: Jni<'_>) -> Vec<Ref<'_>> {
        locals(jni, get_list!(self, GetLoadedClasses))
    }

    /// In the form that the runtime expects: `pkg/Class`, `[I`, or `pkg/Hidden+0x1f`.
    pub fn class_name(self, class: Ref) -> Vec<u8> {
        let mut signature = null_mut();
        _ = call!(self, GetClassSignature, class.raw().cast(), &mut signature, null_mut());
        let signature = self.take_text(signature);
        let name = signature.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(&signature);
        name.iter().map(|&byte| if byte == b'.' { b'+' } else { byte }).collect()
    }

    pub fn source_file(self, class: Ref) -> Vec<u8> {
        self.take_text(get!(self, GetSourceFileName, class.raw().cast()).unwrap_or_default())
    }

    /// HotSpot calls a class whose initialiser has failed modifiable, and then refuses it.
    pub fn is_modifiable(self, class: Ref) -> bool {
        get!(self, IsModifiableClass, class.raw().cast()).unwrap_or(0) != 0
            && get!(self, GetClassStatus, class.raw().cast()).unwrap_or(0) & sys::JVMTI_CLASS_STATUS_ERROR == 0
    }

    /// Whether its initialiser has run, to its end or to an exception.
    pub fn is_past_initialisation(self, class: Ref) -> bool {
        let past = sys::JVMTI_CLASS_STATUS_INITIALIZED | sys::JVMTI_CLASS_STATUS_ERROR;
        get!(self, GetClassStatus, class.raw().cast()).unwrap_or(0) & past != 0
    }

    /// `None` until the class is linked.
    pub fn methods(self, class: Ref) -> Option<Vec<MethodId>> {
        Some(get_list!(self, GetClassMethods, class.raw().cast())?.into_iter().map(MethodId::from_raw).collect())
    }

    pub fn constant_pool(self, class: Ref) -> Option<Vec<u8>> {
        get_list!(self, GetConstantPool, class.raw().cast(), &mut 0)
    }

    /// As a class file has it, from its count on.
    pub fn counted_pool(self, class: Ref) -> Option<Vec<u8>> {
        let mut count = 0;
        let constants = get_list!(self, GetConstantPool, class.raw().cast(), &mut count)?;
        Some([&u16::try_from(count).ok()?.to_be_bytes()[..], &constants].concat())
    }

    pub fn retransform(self, classes: &[Ref]) -> Result<(), Error> {
        call!(self, RetransformClasses, classes.len() as i32, classes.as_ptr().cast())
    }

    // Methods

    pub fn method_name(self, method: MethodId) -> Vec<u8> {
        let mut name = null_mut();
        _ = call!(self, GetMethodName, method.raw(), &mut name, null_mut(), null_mut());
        self.take_text(name)
    }

    pub fn declaring_class(self, jni: Jni<'_>, method: MethodId) -> Option<Ref<'_>> {
        local(jni, get!(self, GetMethodDeclaringClass, method.raw())?)
    }

    pub fn modifiers(self, method: MethodId) -> u16 {
        get!(self, GetMethodModifiers, method.raw()).unwrap_or(0) as u16
    }

    pub fn lines(self, method: MethodId) -> Vec<Line> {
        get_list!(self, GetLineNumberTable, method.raw()).unwrap_or_default()
    }

    pub fn bytecodes(self, method: MethodId) -> Vec<u8> {
        get_list!(self, GetBytecodes, method.raw()).unwrap_or_default()
    }
}
