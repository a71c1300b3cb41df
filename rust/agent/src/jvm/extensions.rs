//! The functions and events that a JVM adds to JVMTI. Their numbers differ, so they are found by name.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use jvmti_bindings::sys::jni::jobject;
use jvmti_bindings::sys::jvmti::{jvmtiExtensionEventCallback, jvmtiExtensionFunction, jvmtiParamInfo};

use super::jni::{Jni, Ref};
use super::jvmti::{Error, Jvmti, call, get_list, local};

/// An event that this JVM has.
#[derive(Clone, Copy)]
pub(crate) struct ExtensionEvent(i32);

/// The extensions that the agent uses, where this JVM has them.
pub(crate) struct Extensions {
    jvmti: Jvmti,
    virtual_thread: Option<jvmtiExtensionFunction>,
    pub instrumentable_alloc: Option<ExtensionEvent>,
    /// The start of a compilation, and its end.
    pub compiling: Option<[ExtensionEvent; 2]>,
}

fn named<T: Copy>(all: &[(Vec<u8>, T)], id: &str) -> Option<T> {
    all.iter().find(|(own, _)| own == id.as_bytes()).map(|&(_, found)| found)
}

impl Extensions {
    pub(super) fn find(jvmti: Jvmti) -> Self {
        let take_id = |id: *mut c_char, summary: *mut c_char, parameters: *mut jvmtiParamInfo, count: i32| {
            // SAFETY: JVMTI has allocated that many parameters, and each description comes here once.
            let names = unsafe { jvmti.take_list(parameters, count) }.into_iter().map(|parameter| parameter.name);
            names.chain([summary]).for_each(|text| _ = jvmti.take_text(text));
            jvmti.take_text(id)
        };
        let (mut functions, mut events) = (Vec::new(), Vec::new());
        for info in get_list!(jvmti, GetExtensionFunctions).unwrap_or_default() {
            _ = call!(jvmti, Deallocate, info.errors.cast());
            functions.push((take_id(info.id, info.short_description, info.params, info.param_count), info.func));
        }
        for info in get_list!(jvmti, GetExtensionEvents).unwrap_or_default() {
            let event = ExtensionEvent(info.extension_event_index);
            events.push((take_id(info.id, info.short_description, info.params, info.param_count), event));
        }
        let compiling = named(&events, "com.ibm.CompilingStart").zip(named(&events, "com.ibm.CompilingEnd"));
        Self {
            jvmti,
            virtual_thread: named(&functions, "com.sun.hotspot.functions.GetVirtualThread").flatten(),
            instrumentable_alloc: named(&events, "com.ibm.InstrumentableObjectAlloc"),
            compiling: compiling.map(<[_; 2]>::from),
        }
    }

    /// The virtual thread that a platform thread carries.
    pub fn mounted_on<'a>(&self, jni: Jni<'a>, carrier: Ref) -> Option<Ref<'a>> {
        let mut mounted: jobject = null_mut();
        // SAFETY: the function takes a thread, and a place for a local reference.
        let error = unsafe { self.virtual_thread?(self.jvmti.0, carrier.raw(), &raw mut mounted) };
        local(jni, mounted).filter(|_| error == Error::NONE)
    }

    /// Switches an event on, or off if there is no `callback`.
    ///
    /// # Safety
    /// The callback must have the event's parameters.
    pub unsafe fn listen(&self, event: ExtensionEvent, callback: Option<*const c_void>) -> Option<()> {
        // SAFETY: the caller vouches for the function. JVMTI declares all of them as variadic, which none is.
        let callback: jvmtiExtensionEventCallback = unsafe { std::mem::transmute(callback.unwrap_or(null())) };
        call!(self.jvmti, SetExtensionEventCallback, event.0, callback).ok()
    }
}
