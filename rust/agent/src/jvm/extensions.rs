//! The functions and events that a JVM adds to JVMTI. Their numbers differ, so they are found by name.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use super::jni::{Jni, Ref};
use super::jvmti::{Jvmti, call, get_list};

#[derive(Clone, Copy)]
#[repr(C)]
struct Parameter {
    name: *mut c_char,
    _kind: [i32; 2],
    _null_ok: u8,
}

/// What the descriptions of functions and events have in common.
#[derive(Clone, Copy)]
#[repr(C)]
struct Description {
    id: *mut c_char,
    summary: *mut c_char,
    parameter_count: i32,
    parameters: *mut Parameter,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct FunctionInfo {
    function: Function,
    description: Description,
    _error_count: i32,
    errors: *mut i32,
}

type Function = unsafe extern "C" fn(Jvmti, ...) -> i32;

/// An event that this JVM has.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct ExtensionEvent(i32);

#[derive(Clone, Copy)]
#[repr(C)]
struct EventInfo {
    event: ExtensionEvent,
    description: Description,
}

/// The extensions that the agent uses, where this JVM has them.
pub(crate) struct Extensions {
    jvmti: Jvmti,
    virtual_thread: Option<Function>,
    pub instrumentable_alloc: Option<ExtensionEvent>,
    /// The start of a compilation, and its end.
    pub compiling: Option<[ExtensionEvent; 2]>,
}

impl Description {
    /// Frees the description, and returns its id.
    fn into_id(self, jvmti: Jvmti) -> Vec<u8> {
        // SAFETY: JVMTI has allocated that many parameters, and the description is used up.
        let parameters = unsafe { jvmti.take_list(self.parameters, self.parameter_count) };
        parameters
            .iter()
            .map(|parameter| parameter.name)
            .chain([self.summary])
            .for_each(|text| _ = jvmti.take_text(text));
        jvmti.take_text(self.id)
    }
}

fn named<T: Copy>(all: &[(Vec<u8>, T)], id: &str) -> Option<T> {
    all.iter().find(|(own, _)| own == id.as_bytes()).map(|&(_, found)| found)
}

impl Extensions {
    pub(super) fn find(jvmti: Jvmti) -> Self {
        let function = |info: FunctionInfo| {
            // SAFETY: JVMTI has allocated the list, which is not used.
            unsafe { jvmti.free(info.errors) };
            (info.description.into_id(jvmti), info.function)
        };
        let functions: Vec<_> = get_list!(jvmti, 124; FunctionInfo).into_iter().flatten().map(function).collect();
        let events = get_list!(jvmti, 125; EventInfo).into_iter().flatten();
        let events: Vec<_> = events.map(|info| (info.description.into_id(jvmti), info.event)).collect();
        let compiling = named(&events, "com.ibm.CompilingStart").zip(named(&events, "com.ibm.CompilingEnd"));
        Self {
            jvmti,
            virtual_thread: named(&functions, "com.sun.hotspot.functions.GetVirtualThread"),
            instrumentable_alloc: named(&events, "com.ibm.InstrumentableObjectAlloc"),
            compiling: compiling.map(<[_; 2]>::from),
        }
    }

    /// The virtual thread that a platform thread carries.
    pub fn mounted_on<'a>(&self, _: Jni<'a>, carrier: Ref) -> Option<Ref<'a>> {
        let mut mounted = Ref::NULL;
        // SAFETY: the function takes a thread, and a place for a local reference.
        let error = unsafe { self.virtual_thread?(self.jvmti, carrier.raw(), &raw mut mounted) };
        mounted.non_null().filter(|_| error == 0)
    }

    /// Switches an event on, or off if there is no `callback`.
    ///
    /// # Safety
    /// The callback must have the event's type.
    pub unsafe fn listen(&self, event: ExtensionEvent, callback: Option<*const c_void>) -> Option<()> {
        call!(self.jvmti, 126, event => ExtensionEvent, callback.unwrap_or(null()) => *const c_void)
    }
}
