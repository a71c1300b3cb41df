//! What happens when the user asks a command to end.

use std::io;

use evtrace_export::Draft;

/// Has another thread call `handler` at each Ctrl-C, SIGTERM and hang-up. Under `nohup`, a hang-up stays ignored.
///
/// A process can do this once.
pub fn on_interrupt(handler: impl FnMut() + Send + 'static) -> io::Result<()> {
    #[cfg(unix)]
    let is_detached = ignore_hang_ups()?;
    ctrlc::set_handler(handler).map_err(io::Error::other)?;
    #[cfg(unix)]
    if is_detached {
        ignore_hang_ups()?;
    }
    Ok(())
}

/// Makes an interrupt end the command, and remove the files that it has begun.
pub fn leave_no_drafts() -> io::Result<()> {
    on_interrupt(|| Draft::remove_all_and_exit(130))
}

/// Says whether they were ignored already.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ignore_hang_ups() -> io::Result<bool> {
    use nix::sys::signal::{SigHandler, Signal, signal};
    // SAFETY: no code is installed, and the handler that was there is not called.
    Ok(matches!(unsafe { signal(Signal::SIGHUP, SigHandler::SigIgn) }?, SigHandler::SigIgn))
}
