//! How other threads reach the writer thread.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

use evtrace_format::{Event, Nanos};
use parking_lot::{Condvar, Mutex};

use super::FileCopy;
use crate::TraceManager;

/// The events that complete a recording, were it to end at `time`.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub time: Nanos,
    pub events: Vec<Event>,
}

/// What a flush has found beside the buffers.
#[derive(Default)]
pub(crate) struct Arrears {
    /// Events like any other.
    pub overdue: Vec<Event>,
    /// For a Java consumer: the parts so far of what is going on.
    pub parts: Vec<Event>,
}

/// A request, with the way back for its answer. The writer collects the buffers before each.
pub(crate) enum Command {
    Flush(Arrears, SyncSender<()>),
    Dump(Snapshot, SyncSender<io::Result<FileCopy>>),
    Finish(Snapshot, SyncSender<()>),
}

#[derive(Default)]
pub(crate) struct Mailbox {
    commands: Mutex<VecDeque<Command>>,
    changed: Condvar,
    /// Buffers or tables are running out.
    hurried: AtomicBool,
    /// The number of the current [`Turn`]. It is held while a writer takes what belongs to a recording.
    turn: Mutex<u64>,
}

impl Mailbox {
    /// Asks for a collection ahead of time. It costs one load if that has been asked for already.
    pub fn hurry(&self) {
        if !self.hurried.load(Relaxed) && !self.hurried.swap(true, Relaxed) {
            let _commands = self.commands.lock();
            self.changed.notify_all();
        }
    }

    /// Sends a command, and waits at most `patience` for its answer.
    pub fn ask<T>(&self, command: impl FnOnce(SyncSender<T>) -> Command, patience: Duration) -> Option<T> {
        let (reply, answer) = mpsc::sync_channel(1);
        self.commands.lock().push_back(command(reply));
        self.changed.notify_all();
        answer.recv_timeout(patience).ok()
    }

    /// Keeps the writer from taking any buffer during `work`.
    pub fn hold_writer(&self, work: impl FnOnce()) {
        let _turn = self.turn.lock();
        work();
    }

    /// Ends the turn of the last recording's writer, which a stalled disk may still hold.
    pub fn next_turn(&self) {
        *self.turn.lock() += 1;
        self.commands.lock().clear();
    }
}

/// One writer's right to the buffers, the commands and the losses.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub manager: &'static TraceManager,
    number: u64,
}

impl Turn {
    pub fn current(manager: &'static TraceManager) -> Self {
        Self { manager, number: *manager.mailbox.turn.lock() }
    }

    /// Runs `work`, which must not stall, unless the turn is over.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> Option<R> {
        let current = self.manager.mailbox.turn.lock();
        (*current == self.number).then(work)
    }

    /// Waits for a command. Gives up at `deadline`, or from `earliest` on if hurried.
    pub fn receive(self, earliest: Instant, deadline: Instant) -> Option<Command> {
        let mailbox = &self.manager.mailbox;
        let mut commands = mailbox.commands.lock();
        while commands.is_empty() {
            let until = if mailbox.hurried.load(Relaxed) { earliest } else { deadline };
            if mailbox.changed.wait_until(&mut commands, until).timed_out() {
                break;
            }
        }
        drop(commands);
        mailbox.hurried.store(false, Relaxed);
        self.run(|| mailbox.commands.lock().pop_front())?
    }
}
