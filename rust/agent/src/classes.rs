//! Defines the agent's own classes, and has the JVM's and the program's woven.

use std::ffi::{CStr, CString, c_char, c_void};

use evtrace_classfile::{SYNCHRONIZED, weave};
use parking_lot::Mutex;

use crate::frames;
use crate::jvm::{Event, Jni, Jvmti, Ref, jvm, jvmti};
use crate::tracer::{self, guarded};

const EMBEDDED: &[(&CStr, &[u8])] = include!(concat!(env!("OUT_DIR"), "/classes.rs"));

/// The classes of `java.util.concurrent` that have been given their hooks.
static WOVEN: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

/// Defines the embedded classes whose names start with `package`, and returns one of them, uninitialised.
pub(crate) fn define<'a>(jni: Jni<'a>, package: &str, wanted: &CStr) -> Option<Ref<'a>> {
    let mut classes: Vec<_> =
        EMBEDDED.iter().filter(|(name, _)| name.to_bytes().starts_with(package.as_bytes())).collect();
    // A class fails until its interfaces have been defined. Most are nested in theirs.
    classes.sort_by_key(|(name, _)| name.count_bytes());
    let mut found = None;
    while !classes.is_empty() {
        let before = classes.len();
        classes.retain(|&&(name, bytes)| match name == wanted {
            true => jni.define_class(bytes).inspect(|&class| found = Some(class)).is_none(),
            false => jni.in_frame(0, |jni| jni.define_class(bytes).is_none()).unwrap_or(true),
        });
        (classes.len() < before).then_some(())?;
    }
    found
}

/// Weaves each class from now on, and those that are loaded already.
pub(crate) fn weave_all(jni: Jni) -> Result<(), String> {
    let known = weave::known_classes();
    for &name in &known {
        jni.in_frame(0, |jni| CString::new(name).ok().and_then(|name| jni.find_class(&name)).map(drop));
    }
    jvmti().switch(Event::ClassFileLoad, true).ok_or("it has no event ClassFileLoadHook")?;
    jni.in_frame(1 << 15, |jni| {
        let loaded: Vec<Ref> = jvmti().classes(jni).into_iter().filter(|&class| needs_hooks(class, &known)).collect();
        // One class that the JVM refuses would fail them all.
        if jvmti().retransform(&loaded).is_none() {
            WOVEN.lock().clear();
            let refused = loaded.iter().filter(|&&class| !retransform_alone(class)).count();
            let jvm = jvm().description();
            tracer::tell(&format!(
                "warning: {jvm} refused the hooks in {refused} classes, whose owners are only sampled"
            ));
        }
    });
    let woven = WOVEN.lock();
    known
        .iter()
        .find(|name| !woven.contains(name))
        .map_or(Ok(()), |name| Err(format!("its {} cannot be given the agent's hooks", name.replace('/', "."))))
}

fn retransform_alone(class: Ref) -> bool {
    let done = jvmti().retransform(&[class]).is_some();
    let name = frames::class_name(class);
    WOVEN.lock().retain(|woven| done || woven.as_bytes() != name);
    done
}

/// Retransforming a class throws its compiled code away, so it is kept for those that may need it.
fn needs_hooks(class: Ref, known: &[&str]) -> bool {
    let name = frames::class_name(class);
    if !jvmti().is_modifiable(class) || weave::is_left_alone(&name) {
        return false;
    }
    // A class that is not yet linked does not show its methods, and has no compiled code either.
    let Some(methods) = jvmti().methods(class) else { return true };
    let locks = |&method| jvmti().modifiers(method) & SYNCHRONIZED != 0 || frames::blocks_of(method).is_some();
    known.iter().any(|known| known.as_bytes() == name)
        || methods.iter().any(locks)
        || jvmti().constant_pool(class).is_some_and(|pool| weave::may_call_monitors(&pool))
}

/// # Safety
/// The arguments must be those of the event `ClassFileLoadHook`.
pub(crate) unsafe extern "C" fn class_file_load(
    jvmti: Jvmti,
    _jni: *mut c_void,
    redefined: Ref,
    _loader: Ref,
    name: *const c_char,
    _domain: Ref,
    length: i32,
    bytes: *const u8,
    new_length: &mut i32,
    new_bytes: &mut *mut u8,
) {
    guarded(|_| {
        if redefined.non_null().is_some() {
            frames::forget();
        }
        // SAFETY: the JVM passes a class file of that length, and a name or null.
        let (bytes, name) = unsafe {
            (
                std::slice::from_raw_parts(bytes, length as usize),
                if name.is_null() { c"" } else { CStr::from_ptr(name) },
            )
        };
        let known = weave::known_class(name.to_bytes());
        if let Some(woven) =
            weave::weave(bytes, jvm().is_openj9()).and_then(|woven| Some((jvmti.give(&woven)?, woven.len() as i32)))
        {
            (*new_bytes, *new_length) = woven;
            WOVEN.lock().extend(known);
        }
    });
}
