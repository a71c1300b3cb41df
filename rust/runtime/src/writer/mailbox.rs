//! How other threads reach the writer thread.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::file::FileCopy;
use crate::snapshot::Snapshot;

/// A request, with the way back for its answer. The writer collects the buffers before each.
pub(crate) enum Command {
    Flush(SyncSender<()>),
    Dump(Snapshot, SyncSender<io::Result<FileCopy>>),
    Finish(Snapshot, SyncSender<()>),
}

#[derive(Default)]
pub(crate) struct Mailbox {
    commands: Mutex<VecDeque<Command>>,
    changed: Condvar,
    /// Buffers or tables are running out.
    hurried: AtomicBool,
}

impl Mailbox {
    /// Asks for a collection ahead of time. It costs one load if that has been asked for already.
    pub fn hurry(&self) {
        if !self.hurried.load(Relaxed) && !self.hurried.swap(true, Relaxed) {
            let _commands = self.commands.lock();
            self.changed.notify_one();
        }
    }

    /// Sends a command, and waits at most `patience` for its answer.
    pub fn ask<T>(&self, command: impl FnOnce(SyncSender<T>) -> Command, patience: Duration) -> Option<T> {
        let (reply, answer) = mpsc::sync_channel(1);
        self.commands.lock().push_back(command(reply));
        self.changed.notify_one();
        answer.recv_timeout(patience).ok()
    }

    /// Waits for a command. Gives up at `deadline`, or from `earliest` on if hurried.
    pub(super) fn receive(&self, earliest: Instant, deadline: Instant) -> Option<Command> {
        let mut commands = self.commands.lock();
        while commands.is_empty() {
            let until = if self.hurried.load(Relaxed) { earliest } else { deadline };
            if self.changed.wait_until(&mut commands, until).timed_out() {
                break;
            }
        }
        self.hurried.store(false, Relaxed);
        commands.pop_front()
    }
}
