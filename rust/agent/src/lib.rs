//! evtrace for a JVM that has no patch: the same runtime and `sun.evtracing`, behind JVMTI.
//!
//! JVMTI tells of blocked threads, allocations and compilations. It has no event for a release or a
//! park, so the agent [weaves](evtrace_classfile::weave) calls of its own Java hooks into the classes that have them.
//!
//! The modules are in layers, and each uses only those below its own.
//!
//! | Layer | Modules |
//! |---|---|
//! | Commands to a running JVM | `attach` |
//! | Start, events and end | `lifecycle` |
//! | What the runtime and `sun.evtracing` call | `vm`, `world`, `api` |
//! | Steering the sources | `sources`, `sampling` |
//! | The sources | `locks`, `initialisers`, `allocations`, `compilations` |
//! | What they work with | `threads`, `weaving`, `pools`, `binder` |
//! | Methods and classes | `program`, `frames`, `parameters`, `classes` |
//! | The heap | `objects`, `collections` |
//! | The JVM's interfaces, and the process's tracer | `jvm`, `tracer` |

mod allocations;
mod api;
mod attach;
mod binder;
mod classes;
mod collections;
mod compilations;
mod frames;
mod initialisers;
mod jvm;
mod lifecycle;
mod locks;
mod objects;
mod parameters;
mod pools;
mod program;
mod sampling;
mod sources;
mod threads;
mod tracer;
mod vm;
mod weaving;
mod world;

use std::ffi::{CStr, c_char, c_void};

use evtrace_natives::sys::{JNI_ERR, JNI_OK, JavaVM, jint};
use jvm::Jvm;

/// # Safety
/// `options` must be null, or a string that outlives the result.
unsafe fn text_of<'a>(options: *const c_char) -> &'a CStr {
    // SAFETY: the caller vouches for it.
    if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } }
}

/// Runs `entry` with the agent's options. `None` stands for a panic.
///
/// # Safety
/// `vm` must be the running JVM, and `options` a string or null.
unsafe fn enter<R>(vm: *mut JavaVM, options: *const c_char, entry: fn(&str) -> Result<R, String>) -> Result<R, String> {
    std::panic::catch_unwind(|| {
        // SAFETY: the caller vouches for both.
        let (jvm, options) = unsafe { (Jvm::connect(vm), text_of(options)) };
        jvm.ok_or("the agent needs Java 17 or later")?;
        entry(options.to_str().map_err(|_| "the settings are not valid UTF-8")?)
    })
    .unwrap_or_else(|_| Err(evtrace_runtime::BROKEN.into()))
}

/// Called by a JVM that is started with `-agentpath:`.
///
/// # Safety
/// The arguments must be as JVMTI specifies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> jint {
    // SAFETY: the caller vouches for the arguments.
    let (loaded, settings) = unsafe { (enter(vm, options, lifecycle::load), text_of(options)) };
    loaded.unwrap_or_else(|reason| lifecycle::refuse_to_start(&reason, &settings.to_string_lossy()));
    JNI_OK
}

/// Called by a running JVM for each `jcmd PID JVMTI.agent_load`.
///
/// # Safety
/// The arguments must be as JVMTI specifies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Agent_OnAttach(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> jint {
    // SAFETY: the caller vouches for the arguments.
    match unsafe { enter(vm, options, attach::run) } {
        Ok(()) => JNI_OK,
        Err(reason) => {
            tracer::tell(&reason);
            JNI_ERR
        }
    }
}
