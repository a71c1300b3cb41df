//! The JVMTI functions that the agent calls, by their numbers in the specification.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use evtrace_natives::sys::jobject;
use evtrace_runtime::vm::RawFrame;

use super::jni::{Jni, Ref};

/// The agent's environment, which any thread of the JVM may use.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Jvmti(pub(super) *const *const *const c_void);

// SAFETY: JVMTI's environments are for all threads.
unsafe impl Send for Jvmti {}
// SAFETY: as above.
unsafe impl Sync for Jvmti {}

/// A `jmethodID`, as a [`RawFrame`] has it. JVMTI checks that its class is still loaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct MethodId(pub u64);

/// By its bit in `jvmtiCapabilities`.
#[derive(Clone, Copy)]
pub(crate) enum Capability {
    TagObjects = 0,
    Bytecodes = 3,
    MonitorInfo = 7,
    SourceFileName = 11,
    LineNumbers = 12,
    CompiledMethodEvents = 27,
    MonitorEvents = 28,
    VmObjectAllocEvents = 29,
    CollectionEvents = 31,
    ConstantPool = 35,
    Retransform = 37,
    SampledObjectAllocEvents = 43,
    VirtualThreads = 44,
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    VmInit = 50,
    VmDeath = 51,
    ClassFileLoad = 54,
    CompiledMethodLoad = 68,
    ContendedEnter = 75,
    ContendedEntered = 76,
    CollectionFinish = 82,
    VmObjectAlloc = 84,
    SampledObjectAlloc = 86,
}

/// Bits of a thread's state.
pub(crate) mod state {
    pub const RUNNABLE: i32 = 0x4;
    pub const IN_OBJECT_WAIT: i32 = 0x100;
    pub const PARKED: i32 = 0x200;
    pub const BLOCKED: i32 = 0x400;
    pub const SUSPENDED: i32 = 0x10_0000;
    pub const IN_NATIVE: i32 = 0x40_0000;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Line {
    pub start: u64,
    pub number: u32,
}

#[repr(C)]
struct MonitorUsage {
    owner: jobject,
    entries: i32,
    _waiter_count: i32,
    waiters: *mut jobject,
    _sleeper_count: i32,
    sleepers: *mut jobject,
}

/// Calls the function with this number. `None` is any error.
macro_rules! call {
    ($jvmti:expr, $number:literal $(, $argument:expr => $type:ty)*) => {{
        // SAFETY: the specification gives this function these types, a `Ref` is live, and each
        // pointer is valid for what the function writes.
        let error = unsafe {
            let function = *(*$jvmti.0).add($number - 1);
            std::mem::transmute::<*const c_void, unsafe extern "C" fn(Jvmti $(, $type)*) -> i32>(function)($jvmti $(, $argument)*)
        };
        (error == 0).then_some(())
    }};
}
pub(super) use call;

/// Calls a function whose last parameter is its result.
macro_rules! get {
    ($jvmti:expr, $number:literal $(, $argument:expr => $type:ty)*; $empty:expr => $result:ty) => {{
        let mut result: $result = $empty;
        call!($jvmti, $number $(, $argument => $type)*, &raw mut result => *mut $result).map(|()| result)
    }};
}

/// Calls a function whose last parameters are a count and an array, and copies that.
macro_rules! get_list {
    ($jvmti:expr, $number:literal $(, $argument:expr => $type:ty)*; $item:ty) => {{
        let (mut count, mut items) = (0i32, std::ptr::null_mut::<$item>());
        call!($jvmti, $number $(, $argument => $type)*, &raw mut count => *mut i32, &raw mut items => *mut *mut $item)
            // SAFETY: the call has allocated that many items.
            .map(|()| unsafe { $jvmti.take_list(items, count) })
    }};
}
pub(super) use get_list;

impl Jvmti {
    /// # Safety
    /// `memory` must be null, or have come from JVMTI and not be used again.
    pub(super) unsafe fn free<T>(self, memory: *mut T) {
        call!(self, 47, memory => *mut T);
    }

    /// # Safety
    /// As for [`Self::free`], and it must have `count` items.
    pub(super) unsafe fn take_list<T: Copy>(self, items: *mut T, count: i32) -> Vec<T> {
        // SAFETY: the caller vouches for both.
        unsafe {
            let list = if count > 0 { std::slice::from_raw_parts(items, count as usize).to_vec() } else { Vec::new() };
            self.free(items);
            list
        }
    }

    /// For a string that JVMTI has just returned.
    pub(super) fn take_text(self, text: *mut c_char) -> Vec<u8> {
        // SAFETY: each caller passes a string that JVMTI has allocated, or null, and forgets it.
        unsafe {
            let bytes = if text.is_null() { Vec::new() } else { CStr::from_ptr(text).to_bytes().to_vec() };
            self.free(text);
            bytes
        }
    }

    /// A copy that the JVM will free.
    pub fn give(self, bytes: &[u8]) -> Option<*mut u8> {
        let memory = get!(self, 46, bytes.len() as i64 => i64; null_mut() => *mut u8)?;
        // SAFETY: the JVM has just allocated that many bytes.
        unsafe { memory.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Some(memory)
    }

    pub(super) fn version(self) -> u32 {
        get!(self, 88; 0 => u32).unwrap_or(0)
    }

    pub fn property(self, name: &CStr) -> Option<String> {
        let value = get!(self, 131, name.as_ptr() => *const c_char; null_mut() => *mut c_char)?;
        Some(String::from_utf8_lossy(&self.take_text(value)).into())
    }

    /// Says whether the agent now has it.
    pub fn add(self, capability: Capability) -> bool {
        let (bit, mut held) = (1u128 << capability as u32, 0u128);
        call!(self, 89, &raw mut held => *mut u128);
        held & bit != 0 || call!(self, 142, &raw const bit => *const u128).is_some()
    }

    /// # Safety
    /// Each function must have the type of its event's callback.
    pub unsafe fn set_callbacks(self, callbacks: &[(Event, *const c_void)]) -> Option<()> {
        let mut table = [null(); Event::SampledObjectAlloc as usize - Event::VmInit as usize + 1];
        callbacks.iter().for_each(|&(event, function)| table[event as usize - Event::VmInit as usize] = function);
        call!(self, 122, table.as_ptr() => *const *const c_void, size_of_val(&table) as i32 => i32)
    }

    pub fn switch(self, event: Event, on: bool) -> Option<()> {
        // SAFETY: function 2 is variadic, and has these types.
        let error = unsafe {
            type Function = unsafe extern "C" fn(Jvmti, i32, i32, Ref, ...) -> i32;
            std::mem::transmute::<*const c_void, Function>(*(*self.0).add(1))(self, on.into(), event as i32, Ref::NULL)
        };
        (error == 0).then_some(())
    }

    pub fn set_sampling_interval(self, bytes: i32) -> Option<()> {
        call!(self, 156, bytes => i32)
    }

    // Threads. What returns references takes the `Jni` in whose frame they live.

    pub fn current_thread<'a>(self, _: Jni<'a>) -> Option<Ref<'a>> {
        get!(self, 18; Ref::NULL => Ref<'a>)?.non_null()
    }

    /// The platform threads.
    pub fn threads<'a>(self, _: Jni<'a>) -> Vec<Ref<'a>> {
        get_list!(self, 4; Ref<'a>).unwrap_or_default()
    }

    pub fn system_thread_group<'a>(self, _: Jni<'a>) -> Option<Ref<'a>> {
        get_list!(self, 13; Ref<'a>)?.first().copied()
    }

    /// The bits of [`state`].
    pub fn thread_state(self, thread: Ref) -> i32 {
        get!(self, 17, thread => Ref; 0 => i32).unwrap_or(0)
    }

    /// Fills `frames`, which have the layout of `jvmtiFrameInfo`, and says how many it wrote.
    pub fn stack(self, thread: Ref, frames: &mut [RawFrame]) -> usize {
        let (room, frames) = (frames.len() as i32, frames.as_mut_ptr());
        get!(self, 104, thread => Ref, 0 => i32, room => i32, frames => *mut RawFrame; 0 => i32).unwrap_or(0) as usize
    }

    // Objects

    pub fn tag(self, object: Ref) -> i64 {
        get!(self, 106, object => Ref; 0 => i64).unwrap_or(0)
    }

    pub fn set_tag(self, object: Ref, tag: i64) {
        call!(self, 107, object => Ref, tag => i64);
    }

    /// The platform thread that holds a monitor, and how often it has entered. This pauses the JVM.
    pub fn monitor_owner<'a>(self, _: Jni<'a>, object: Ref) -> Option<(Ref<'a>, i32)> {
        let (owner, waiters, sleepers) = (null_mut(), null_mut(), null_mut());
        let empty = MonitorUsage { owner, entries: 0, _waiter_count: 0, waiters, _sleeper_count: 0, sleepers };
        let usage = get!(self, 59, object => Ref; empty => MonitorUsage)?;
        // SAFETY: the call has allocated both lists, and made the local reference.
        let owner = unsafe {
            self.free(usage.waiters);
            self.free(usage.sleepers);
            Ref::from_raw(usage.owner)
        };
        Some((owner.non_null()?, usage.entries))
    }

    // Classes

    pub fn classes<'a>(self, _: Jni<'a>) -> Vec<Ref<'a>> {
        get_list!(self, 78; Ref<'a>).unwrap_or_default()
    }

    pub fn class_signature(self, class: Ref) -> Vec<u8> {
        let mut signature = null_mut();
        call!(self, 48, class => Ref, &raw mut signature => *mut *mut c_char, null_mut() => *mut *mut c_char);
        self.take_text(signature)
    }

    pub fn source_file(self, class: Ref) -> Vec<u8> {
        self.take_text(get!(self, 50, class => Ref; null_mut() => *mut c_char).unwrap_or(null_mut()))
    }

    pub fn is_modifiable(self, class: Ref) -> bool {
        get!(self, 45, class => Ref; 0 => u8).is_some_and(|answer| answer != 0)
    }

    /// `None` until the class is linked.
    pub fn methods(self, class: Ref) -> Option<Vec<MethodId>> {
        get_list!(self, 52, class => Ref; MethodId)
    }

    pub fn constant_pool(self, class: Ref) -> Option<Vec<u8>> {
        let mut entries = 0;
        get_list!(self, 146, class => Ref, &raw mut entries => *mut i32; u8)
    }

    pub fn retransform(self, classes: &[Ref]) -> Option<()> {
        call!(self, 152, classes.len() as i32 => i32, classes.as_ptr() => *const Ref)
    }

    // Methods

    pub fn method_name(self, method: MethodId) -> Vec<u8> {
        let (mut name, none) = (null_mut(), null_mut());
        type Text = *mut *mut c_char;
        call!(self, 64, method => MethodId, &raw mut name => Text, none => Text, none => Text);
        self.take_text(name)
    }

    pub fn declaring_class<'a>(self, _: Jni<'a>, method: MethodId) -> Option<Ref<'a>> {
        get!(self, 65, method => MethodId; Ref::NULL => Ref<'a>)?.non_null()
    }

    pub fn modifiers(self, method: MethodId) -> u16 {
        get!(self, 66, method => MethodId; 0 => i32).unwrap_or(0) as u16
    }

    pub fn lines(self, method: MethodId) -> Vec<Line> {
        get_list!(self, 70, method => MethodId; Line).unwrap_or_default()
    }

    pub fn bytecodes(self, method: MethodId) -> Vec<u8> {
        get_list!(self, 75, method => MethodId; u8).unwrap_or_default()
    }
}
