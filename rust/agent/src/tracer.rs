//! The process's tracer, and each thread's recorder.

use std::cell::RefCell;
use std::io::Write;
use std::sync::OnceLock;

use evtrace_runtime::vm::Vm;
use evtrace_runtime::{Recorder, TraceManager};

static MANAGER: OnceLock<&'static TraceManager> = OnceLock::new();

thread_local! {
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

pub(crate) fn create(vm: Box<dyn Vm>, settings: &str) -> Result<&'static TraceManager, String> {
    let manager = TraceManager::new(vm, settings).map_err(|error| error.to_string())?;
    MANAGER.set(manager).map_err(|_| "the agent is given twice; look in JAVA_TOOL_OPTIONS too")?;
    Ok(manager)
}

pub(crate) fn manager() -> Option<&'static TraceManager> {
    MANAGER.get().copied()
}

/// Runs `work` unless the tracer has panicked. Every call from the JVM goes through this.
#[inline]
pub(crate) fn guarded<R: Default>(work: impl FnOnce(&'static TraceManager) -> R) -> R {
    manager().and_then(|manager| manager.guard(|| work(manager))).unwrap_or_default()
}

/// The same, with the calling thread's recorder. A new one is for the thread with the Java id `owner`.
/// An event that the recorder's own work causes is left out.
#[inline]
pub(crate) fn record<R: Default>(owner: u64, work: impl FnOnce(&mut Recorder) -> R) -> R {
    guarded(|manager| {
        let with = |cell: &RefCell<Option<Recorder>>| {
            Some(work(cell.try_borrow_mut().ok()?.get_or_insert_with(|| Recorder::new(manager, owner))))
        };
        RECORDER.try_with(with).ok().flatten().unwrap_or_default()
    })
}

/// Shows one line to whoever runs the program.
pub(crate) fn tell(message: &str) {
    let _ = std::io::stderr().write_all(format!("evtrace: {message}\n").as_bytes());
}
