//! Calls from the JVM that start, steer and stop the tracer.

use std::sync::OnceLock;
use std::time::Duration;

use evtrace_runtime::config::words_to_list;
use evtrace_runtime::{BROKEN, ControlError, TraceManager, shorten};

use crate::ffi::{self, Command, Reply};
use crate::upcalls::{Jvm, NativesHost};

static MANAGER: OnceLock<&'static TraceManager> = OnceLock::new();

pub(crate) fn manager() -> Option<&'static TraceManager> {
    MANAGER.get().copied()
}

/// Runs `work` if there is a tracer and it has not panicked.
#[inline]
pub(crate) fn guarded<R: Default>(work: impl FnOnce(&'static TraceManager) -> R) -> R {
    manager().and_then(|manager| manager.guard(|| work(manager))).unwrap_or_default()
}

pub(crate) fn initialize(configuration: &[u8], jvm: &[u8], program: &[u8], error: &mut [u8]) -> Reply {
    let launched = std::panic::catch_unwind(|| {
        let vm =
            Jvm { description: String::from_utf8_lossy(jvm).into(), program: String::from_utf8_lossy(program).into() };
        let manager = TraceManager::new(Box::new(vm), settings(configuration)?)?;
        if manager.wants_polls_in_loops() {
            ffi::vm_add_polls_to_loops();
        }
        MANAGER.get_or_init(|| manager).launch().map(|()| String::new())
    });
    reply(launched.ok(), error)
}

pub(crate) fn command(command: Command, arguments: &[u8], text: &mut [u8]) -> Reply {
    reply(guarded(|manager| Some(run(manager, command, arguments))), text)
}

fn run(manager: &'static TraceManager, command: Command, arguments: &[u8]) -> Result<String, ControlError> {
    let command = match command {
        Command::Start => evtrace_runtime::Command::Start,
        Command::Dump => evtrace_runtime::Command::Dump,
        Command::Stop => evtrace_runtime::Command::Stop,
        _ => evtrace_runtime::Command::Status,
    };
    manager.obey(command, &words_to_list(settings(arguments)?))
}

pub(crate) fn shut_down() {
    guarded(TraceManager::shut_down);
}

/// # Safety
/// As for [`evtrace_natives::register`].
pub(crate) unsafe fn register_natives(env: usize, class_reference: usize) -> bool {
    let (env, class) =
        (std::ptr::with_exposed_provenance_mut(env), std::ptr::with_exposed_provenance_mut(class_reference));
    // SAFETY: the caller vouches for both.
    unsafe { evtrace_natives::register(&NativesHost, env, class) }
}

pub(crate) fn lock_states_address() -> usize {
    manager().map_or(0, TraceManager::lock_states_address)
}

pub(crate) fn wants_parks_address() -> usize {
    manager().map_or(0, TraceManager::wants_parks_address)
}

pub(crate) fn mode_address() -> usize {
    manager().map_or(0, TraceManager::mode_address)
}

pub(crate) fn run_ticker() {
    guarded::<()>(|manager| manager.run_ticker());
    // The tracer has broken down. The JVM may be gone by the time that this thread could end.
    loop {
        std::thread::sleep(Duration::from_secs(3600));
    }
}

fn settings(bytes: &[u8]) -> Result<&str, ControlError> {
    str::from_utf8(bytes).map_err(|_| ControlError::State("the settings are not valid UTF-8"))
}

/// Copies as much of the answer as fits. `None` stands for a panic.
fn reply(result: Option<Result<String, ControlError>>, out: &mut [u8]) -> Reply {
    let (ok, text) = match result {
        Some(Ok(text)) => (true, text),
        Some(Err(error)) => (false, error.to_string()),
        None => (false, BROKEN.into()),
    };
    let length = shorten(&text, out.len()).len();
    out[..length].copy_from_slice(&text.as_bytes()[..length]);
    Reply { ok, length }
}
