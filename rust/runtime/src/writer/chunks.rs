//! Sorts events into the chunks of a trace file.

use std::io;

use evtrace_format::{ChunkInfo, Encoder, Event, Nanos, chunk, limits};

use super::file::{FileCopy, TraceFile};
use super::{Outlet, account, unreported_loss};
use crate::config::Config;
use crate::snapshot::Snapshot;
use crate::{TraceManager, clock};

/// A chunk is closed at this size, which leaves room for the deepest stack below the format's limit.
const TARGET_BYTES: usize = limits::CHUNK_BYTES / 8;

pub(super) struct Chunks {
    manager: &'static TraceManager,
    file: TraceFile,
    /// The description of the next chunk, but for its end.
    next: ChunkInfo,
    staged: Vec<Event>,
    most_staged: usize,
    target_bytes: usize,
    max_size: Option<u64>,
    warned: bool,
}

impl Chunks {
    pub fn new(manager: &'static TraceManager, config: &Config, file: TraceFile) -> Self {
        let next = ChunkInfo {
            start: manager.started(),
            wall_offset: clock::wall_offset(),
            pid: std::process::id(),
            jvm: manager.vm.description(),
            program: manager.vm.program(),
            settings: config.to_string(),
            ..ChunkInfo::default()
        };
        // Sorting needs as much again.
        let most_staged = (config.budget().staging / size_of::<Event>() / 2).max(256);
        let target_bytes = config.max_size.map_or(TARGET_BYTES, |bytes| TARGET_BYTES.min(bytes as usize / 4));
        let max_size = config.max_size;
        Self { manager, file, next, staged: Vec::new(), most_staged, target_bytes, max_size, warned: false }
    }

    /// Seals as many of `events` as make a chunk, and says how many that was. `closing` applies to
    /// the description only if it was all of them.
    fn seal(&self, info: &mut ChunkInfo, events: &[Event], closing: impl Fn(&mut ChunkInfo)) -> (Vec<u8>, usize) {
        let (mut encoder, mut body, mut count) = (Encoder::default(), Vec::new(), 0);
        while count < events.len() && body.len() < self.target_bytes {
            encoder.write(events[count], &self.manager.tables, &mut body);
            count += 1;
        }
        if count == events.len() {
            closing(info);
        }
        let mut records = Vec::with_capacity(body.len() + 256);
        info.write(&mut records);
        records.append(&mut body);
        (chunk::seal(&records), count)
    }

    /// Writes the staged events as one or more chunks that end at `end`. Says whether the final one fitted.
    fn write_staged(&mut self, end: Nanos, closing: impl Fn(&mut ChunkInfo)) -> bool {
        let mut staged = std::mem::take(&mut self.staged);
        staged.sort_by_key(|event| event.time);
        let mut rest = staged.as_slice();
        let written = loop {
            let mut info = ChunkInfo { end, ..self.next.clone() };
            let (chunk, count) = self.seal(&mut info, rest, &closing);
            let result = self.file.append(&chunk, self.max_size);
            account(self.manager, &rest[..count], result.is_ok());
            match &result {
                Ok(()) => {
                    self.manager.statistics.chunks_written.add(1);
                    self.manager.statistics.bytes_written.add(chunk.len() as u64);
                    self.next = following(info);
                }
                Err(error) => self.warn(error),
            }
            rest = &rest[count..];
            if rest.is_empty() {
                break result.is_ok();
            }
        };
        staged.clear();
        self.staged = staged;
        written
    }

    fn warn(&mut self, error: &io::Error) {
        if !std::mem::replace(&mut self.warned, true) {
            let path = self.file.path();
            self.manager.vm.warn(&format!("events are being dropped: cannot write to {path:?}: {error}"));
        }
    }
}

fn following(info: ChunkInfo) -> ChunkInfo {
    ChunkInfo { sequence: info.sequence + 1, start: info.end, ..info }
}

impl Outlet for Chunks {
    fn take(&mut self, _: u64, events: &mut dyn Iterator<Item = Event>) {
        for event in events {
            self.staged.push(event);
            if self.staged.len() >= self.most_staged {
                self.write_staged(clock::now(), |_| {});
            }
        }
    }

    fn flush(&mut self, settled: Nanos) {
        // An empty chunk still tells that the process lived, and its open waits went on, until now.
        if !self.staged.is_empty() || self.next.sequence == 0 || self.manager.waits.open().next().is_some() {
            self.write_staged(clock::now(), |info| info.settled = info.settled.max(settled));
        }
    }

    fn finish(&mut self, time: Nanos) {
        // What was lost in this last round is told too. On a full disk, that may be all that fits.
        self.staged.extend(unreported_loss(self.manager, time));
        if !self.write_staged(time, |info| info.last = true) {
            self.staged.extend(unreported_loss(self.manager, time));
            self.write_staged(time, |info| info.last = true);
        }
    }

    fn copy(&mut self, mut snapshot: Snapshot) -> io::Result<FileCopy> {
        snapshot.events.sort_by_key(|event| event.time);
        let (mut ending, mut rest) = (Vec::new(), snapshot.events.as_slice());
        let mut info = ChunkInfo { start: snapshot.time, end: snapshot.time, ..self.next.clone() };
        while !info.last {
            let (chunk, count) = self.seal(&mut info, rest, |info| info.last = true);
            ending.extend(chunk);
            (info, rest) = (following(info), &rest[count..]);
        }
        self.file.copy(ending)
    }
}
