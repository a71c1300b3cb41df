//! Has the JDK's and the program's classes woven: those that are loaded already, and each that comes later.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use evtrace_classfile::{SYNCHRONIZED, weave};
use evtrace_runtime::config::NamedPool;
use jvmti_bindings::sys::jni::{JNIEnv, jobject};
use jvmti_bindings::sys::jvmti::jvmtiEnv;
use parking_lot::Mutex;

use crate::jvm::{Error, Event, Jni, Ref, jvm, jvmti};
use crate::tracer::{self, guarded};
use crate::{frames, parameters, pools};

/// One is enough, unless the JVM refuses a class that it accepted in a [`rehearse`].
const MOST_PAUSES: u32 = 16;

/// The class with which a rehearsal ends. It needs no hooks.
const STOPPER: &CStr = c"java/lang/Void";

/// The classes of `java.util.concurrent` that have been given their hooks.
static WOVEN: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

/// HotSpot keeps a retransformed class out of its archives. One that was woven as it was loaded may get in, and
/// then calls hooks that later runs lack.
static IS_ARCHIVING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether the thread is in a retransformation of this agent's, and not of another's.
    static IS_OWN: Cell<bool> = const { Cell::new(false) };
}

/// Whether a method of `jdk.internal.misc.CDS` says yes.
fn sharing_says(jni: Jni, question: &CStr) -> bool {
    let ask = || jni.call_static_flag(jni.find_class(c"jdk/internal/misc/CDS")?, question);
    !jvm().is_openj9() && ask() == Some(true)
}

/// Says why this JVM must not be woven at all.
pub(crate) fn check() -> Result<(), String> {
    // HotSpot crashes as it writes such an archive, if it must leave out a class that it knows by name.
    match jvm().with_jni(|jni| sharing_says(jni, c"isDumpingStaticArchive")) {
        Some(true) => Err("it is training an AOT cache, which the hooks would spoil; trace another run".into()),
        _ => Ok(()),
    }
}

/// Weaves each class from now on, and those that are loaded already.
pub(crate) fn weave_all(jni: Jni) -> Result<(), String> {
    let known = weave::known_classes();
    for &name in &known {
        jni.in_frame(0, |jni| CString::new(name).ok().and_then(|name| jni.find_class(&name)).map(drop));
    }
    parameters::initialise(jni);
    if sharing_says(jni, c"isDumpingArchive") {
        IS_ARCHIVING.store(true, Relaxed);
        tracer::tell(
            "warning: this JVM archives its classes, so in those that it loads from now on, owners are only sampled",
        );
    }
    jvmti().switch(Event::ClassFileLoad, true).ok_or("it has no event ClassFileLoadHook")?;
    let refused = jni.in_frame(1 << 15, |jni| weave_loaded(jni, |_| true));
    let refused = refused.flatten().ok_or("it has no memory to spare")?;
    if !refused.is_empty() {
        let (jvm, count) = (jvm().description(), refused.len());
        tracer::tell(&format!("warning: {jvm} refused the hooks in {count} classes, whose owners are only sampled"));
    }
    let lacks_hooks = |name: &&str| !WOVEN.lock().contains(name) || refused.iter().any(|own| own == name.as_bytes());
    let unwoven = known.into_iter().find(lacks_hooks);
    unwoven.map_or(Ok(()), |name| Err(format!("its {} cannot be given the agent's hooks", name.replace('/', "."))))
}

/// Adds to the named pools. If [`weave_all`] has run already, this weaves those whose classes are loaded.
pub(crate) fn name_pools(pools: &[NamedPool]) {
    let Some(manager) = tracer::manager() else { return };
    let new = manager.new_pools(pools);
    manager.name_pools(&new);
    if new.is_empty() || WOVEN.lock().is_empty() {
        return;
    }
    let is_new = |class: Ref| new.iter().any(|pool| pool.is_of(&jvmti().class_name(class)));
    let refused = jvm().with_jni(|jni| jni.in_frame(1 << 15, |jni| weave_loaded(jni, is_new))).flatten().flatten();
    refused.iter().flatten().for_each(|class| manager.warn_of_pool(class, "the JVM has refused the hooks"));
}

/// Weaves those of the loaded classes that are wanted. Returns the names of those that the JVM has refused.
fn weave_loaded(jni: Jni, is_wanted: impl Fn(Ref) -> bool) -> Option<Vec<Vec<u8>>> {
    let stopper = jni.find_class(STOPPER)?;
    let (mut classes, mut refused, mut pauses) = (jvmti().classes(jni), Vec::new(), MOST_PAUSES);
    classes.retain(|&class| is_wanted(class) && needs_hooks(jni, class, stopper));
    // One class that the JVM refuses fails them all.
    if retransform(&classes).is_err() {
        refused.extend(classes.extract_if(.., |&mut class| !rehearse(class, stopper)));
        // If the pauses run out, the classes that matter most have had their turn.
        classes.sort_by_cached_key(|&class| (!is_known(class), jvmti().methods(class).is_none()));
        retransform_in_parts(&classes, &mut pauses, &mut refused);
    }
    classes.iter().for_each(|&class| _ = introduce(jni, class));
    Some(refused.into_iter().map(|class| jvmti().class_name(class)).collect())
}

/// Has a class loader, or that of a class, find the hooks. Otherwise the first hook would do that, with a monitor held
/// and perhaps the heap full. `None` if the loader does not find them.
fn introduce(jni: Jni, loader_or_class: Ref) -> Option<()> {
    jni.in_frame(0, |jni| {
        let hooks = jni.find_class(c"java/util/concurrent/locks/EvtraceMonitors")?;
        // SAFETY: the method takes one reference, and returns nothing.
        unsafe { jni.call_static(hooks, c"introduce", c"(Ljava/lang/Object;)V", &[loader_or_class]) }
    })?
}

fn is_known(class: Ref) -> bool {
    weave::known_class(&jvmti().class_name(class)).is_some()
}

/// Retransforming a class throws its compiled code away, so it is kept for those that may need it.
fn needs_hooks(jni: Jni, class: Ref, stopper: Ref) -> bool {
    if !jvmti().is_modifiable(class) || weave::is_left_alone(&jvmti().class_name(class)) {
        return false;
    }
    // A class shows its methods only once it is linked. HotSpot links what it is asked to retransform, or refuses it.
    // The quicker way may load further classes, which only the boot loader does unnoticed.
    if !jvm().is_openj9() && !jvmti().is_prepared(class) {
        let link = |jni: Jni| jvmti().is_of_boot_loader(class) && jni.link(class).is_some();
        _ = jni.in_frame(0, link) == Some(true) || rehearse(class, stopper);
    }
    let Some(methods) = jvmti().methods(class) else { return jvm().is_openj9() };
    let locks = |&method| jvmti().modifiers(method) & SYNCHRONIZED != 0 || frames::blocks_of(method).is_some();
    let name = jvmti().class_name(class);
    weave::has_rules(&name)
        || pools::is_pool(&name)
        || methods.iter().any(|method| locks(method) || jvmti().method_name(*method) == b"loadClass")
        || jvmti().constant_pool(class).is_some_and(|pool| weave::may_call_monitors(&pool))
}

fn retransform(classes: &[Ref]) -> Result<(), Error> {
    IS_OWN.set(true);
    let result = jvmti().retransform(classes);
    IS_OWN.set(false);
    result
}

/// Whether the JVM would accept the woven class, found without a pause. A JVM checks a batch in order, and pauses
/// only once all of it has passed, which the stopper never does. But OpenJ9 verifies bytecode later than that.
fn rehearse(class: Ref, stopper: Ref) -> bool {
    retransform(&[class, stopper]) == Err(Error::UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED)
}

fn retransform_in_parts<'a>(classes: &[Ref<'a>], pauses: &mut u32, refused: &mut Vec<Ref<'a>>) {
    if *pauses > 0 && retransform(classes).is_ok() {
        *pauses -= 1;
    } else if *pauses == 0 || classes.len() <= 1 {
        refused.extend(classes);
    } else {
        classes.chunks(classes.len().div_ceil(2)).for_each(|half| retransform_in_parts(half, pauses, refused));
    }
}

/// What the JVM is to take instead of a class file. `loaded` is the class, if it is being redefined.
fn transform(jni: Jni, loaded: Option<Ref>, loader: Ref, name: &CStr, bytes: &[u8]) -> Option<Vec<u8>> {
    let mut restored = None;
    match loaded {
        None if IS_ARCHIVING.load(Relaxed) => return None,
        None => {}
        Some(_) if IS_OWN.get() && name == STOPPER => return evtrace_classfile::toggle_final(bytes),
        Some(class) => {
            frames::forget();
            if IS_OWN.get() && parameters::are_dropped(class, bytes) {
                restored = parameters::restore(jni, class, bytes);
                // The JVM refuses half a class file, and so keeps the class as it is.
                if restored.is_none() {
                    return Some(bytes[..bytes.len() / 2].into());
                }
            }
        }
    }
    // OpenJ9 has no reserve of stack for locks. With a larger frame, this class's setter could overflow it between the
    // taking of a lock and the naming of its owner, and nobody could ever release that lock.
    if jvm().is_openj9() && name == c"java/util/concurrent/locks/AbstractOwnableSynchronizer" {
        WOVEN.lock().extend(weave::known_class(name.to_bytes()));
        return None;
    }
    let dialect = weave::Dialect { spins: jvm().is_openj9(), stops: jvmti().java_version() < 20 };
    let bytes = restored.as_deref().unwrap_or(bytes);
    let woven = weave::weave(bytes, dialect);
    let is_in_use = loaded.is_some() && IS_OWN.get();
    let woven = pools::weave(name.to_bytes(), woven.as_deref().unwrap_or(bytes), dialect, is_in_use).or(woven);
    let woven = woven.filter(|_| loaded.is_some() || loader.non_null().is_none_or(|it| introduce(jni, it).is_some()));
    woven.inspect(|_| WOVEN.lock().extend(weave::known_class(name.to_bytes()))).or(restored)
}

/// # Safety
/// The arguments must be those of the event `ClassFileLoadHook`.
pub(crate) unsafe extern "system" fn class_file_load(
    _: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    redefined: jobject,
    loader: jobject,
    name: *const c_char,
    _domain: jobject,
    length: i32,
    bytes: *const u8,
    new_length: *mut i32,
    new_bytes: *mut *mut u8,
) {
    // SAFETY: the JVM passes a class file of that length, a name or null, and places for the answer.
    guarded(|_| unsafe {
        let (jni, loaded) = (Jni::from_raw(jni.cast()), Ref::from_raw(redefined.cast()).non_null());
        let name = if name.is_null() { c"" } else { CStr::from_ptr(name) };
        let new = transform(
            jni,
            loaded,
            Ref::from_raw(loader.cast()),
            name,
            std::slice::from_raw_parts(bytes, length as usize),
        )?;
        (*new_bytes, *new_length) = (jvmti().give(&new)?, new.len() as i32);
        Some(())
    });
}
