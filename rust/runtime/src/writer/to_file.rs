//! Sorts events into the chunks of a trace.

use std::io;

use evtrace_format::{ChunkInfo, Encoder, Event, Nanos, chunk, limits};

use super::{Border, FileCopy, Sink, Snapshot, Store, Turn, account};
use crate::Source;
use crate::clock;
use crate::config::Config;

/// A chunk is closed at this size, which leaves room for the deepest stack below the format's limit.
const TARGET_BYTES: u64 = limits::CHUNK_BYTES as u64 / 8;

/// A smaller change of the wall clock is the error in reading it.
const CLOCK_NOISE: u64 = 1_000_000;

pub(super) struct ToFile {
    turn: Turn,
    store: Box<dyn Store>,
    /// The description of the next chunk, but for its end.
    next: ChunkInfo,
    staged: Vec<Event>,
    most_staged: usize,
    /// While a file of a series is being completed: its end, and the events that belong to the next.
    border: Option<(Nanos, Vec<Event>)>,
    /// The pending events that stand after the last chunk.
    pending: Vec<Event>,
    /// The count of dropped names, as far as chunks have told of it.
    names_told: u64,
    /// Any chunk may come to be the first.
    forgets: bool,
    /// The store has no chunk yet.
    is_blank: bool,
    warned_of_removal: bool,
    warned_of_failure: bool,
}

impl ToFile {
    pub fn new(turn: Turn, config: &Config, store: Box<dyn Store>) -> Self {
        let next = ChunkInfo {
            start: turn.manager.started(),
            wall_offset: clock::wall_offset(),
            pid: std::process::id(),
            jvm: turn.manager.vm.description(),
            program: turn.manager.vm.program(),
            settings: config.to_string(),
            labels: config.labels.clone(),
            unpolled_loops: config.events.has(Source::Methods) && !turn.manager.vm.polls_in_loops(),
            ..ChunkInfo::default()
        };
        // Sorting needs as much again.
        let most_staged = (config.budget().staging / size_of::<Event>() / 2).max(256);
        let (staged, pending, warned_of_removal, warned_of_failure) = Default::default();
        let (forgets, is_blank) = (config.max_size.is_some() && !config.is_series(), true);
        Self {
            names_told: turn.manager.statistics.names_dropped.get(),
            turn,
            store,
            next,
            staged,
            most_staged,
            border: None,
            pending,
            forgets,
            is_blank,
            warned_of_removal,
            warned_of_failure,
        }
    }

    /// Seals as many of `events` as make a chunk, and says how many that was. `closing` and `pending` apply only
    /// if it was all of them.
    fn seal(
        &self,
        info: &mut ChunkInfo,
        events: &[Event],
        pending: &[Event],
        closing: impl Fn(&mut ChunkInfo),
    ) -> (Vec<u8>, usize) {
        let (tables, target) = (&self.turn.manager.tables, TARGET_BYTES.min(self.store.limit() / 4).max(1) as usize);
        let (mut encoder, mut body, mut count) = (Encoder::default(), Vec::new(), 0);
        while count < events.len() && body.len() < target {
            encoder.write(events[count], tables, &mut body);
            count += 1;
        }
        info.keeps_pending = false;
        if count == events.len() {
            closing(info);
            let stood = self.pending.iter().map(|event| event.prolonged(info.end));
            info.keeps_pending = !pending.is_empty() && !self.forgets && stood.eq(pending.iter().copied());
            for &event in pending {
                if !info.keeps_pending && body.len() < 2 * target {
                    encoder.write_pending(event, tables, &mut body);
                }
            }
        }
        let mut records = Vec::with_capacity(body.len() + 256);
        info.write(&mut records);
        records.append(&mut body);
        (chunk::seal(&records), count)
    }

    /// Writes the staged events as one or more chunks that end at `end`. Says whether the final one fitted.
    fn write_staged(&mut self, end: Nanos, pending: Vec<Event>, closing: impl Fn(&mut ChunkInfo)) -> bool {
        let (manager, mut staged) = (self.turn.manager, std::mem::take(&mut self.staged));
        staged.sort_by_key(|event| event.time);
        let mut rest = staged.as_slice();
        let written = loop {
            let dropped_names = manager.statistics.names_dropped.get() - self.names_told;
            let mut info = ChunkInfo { end, shortfall: self.store.shortfall(), dropped_names, ..self.next.clone() };
            let (chunk, count) = self.seal(&mut info, rest, &pending, &closing);
            let room = self.store.make_room(chunk.len() as u64);
            if self.store.shortfall() != info.shortfall {
                self.forgets = true;
                manager
                    .vm
                    .warn(&format!("the disk is nearly full, so {:?} keeps only its newest part", self.store.path()));
                continue;
            }
            let result = room.and_then(|()| self.store.append(&chunk));
            account(manager, &rest[..count], result.is_ok());
            self.pending.clear();
            match &result {
                Ok(()) => {
                    manager.statistics.chunks_written.add(1);
                    manager.statistics.bytes_written.add(chunk.len() as u64);
                    self.names_told += dropped_names;
                    (self.next, self.is_blank) = (following(info), false);
                }
                Err(error) if !std::mem::replace(&mut self.warned_of_failure, true) => {
                    let path = self.store.path();
                    manager.vm.warn(&format!("events are being dropped: cannot write to {path:?}: {error}"));
                }
                Err(_) => {}
            }
            rest = &rest[count..];
            if rest.is_empty() {
                break result.is_ok();
            }
        };
        staged.clear();
        (self.staged, self.pending) = (staged, if written { pending } else { Vec::new() });
        written
    }
}

fn following(info: ChunkInfo) -> ChunkInfo {
    ChunkInfo { sequence: info.sequence + 1, start: info.end, dropped_names: 0, ..info }
}

impl Sink for ToFile {
    fn begin(&mut self) -> bool {
        let offset = clock::wall_offset();
        if offset.abs_diff(self.next.wall_offset) > CLOCK_NOISE {
            self.next.clock_moved += offset - std::mem::replace(&mut self.next.wall_offset, offset);
        }
        let removed = self.store.review();
        if removed && !std::mem::replace(&mut self.warned_of_removal, true) {
            let path = self.store.path();
            self.turn.manager.vm.warn(&format!("{path:?} was deleted or emptied; the trace starts again from now"));
        }
        if removed {
            (self.is_blank, self.pending) = (true, Vec::new());
        }
        removed || self.forgets
    }

    fn take(&mut self, _: u64, events: &mut dyn Iterator<Item = Event>) {
        for event in events {
            match &mut self.border {
                Some((end, later)) if event.time > *end => later.push(event),
                _ => self.staged.push(event),
            }
            if self.staged.len() >= self.most_staged {
                self.write_staged(self.border.as_ref().map_or_else(clock::now, |it| it.0), Vec::new(), |_| {});
            }
        }
    }

    fn plan_cut(&mut self) -> Option<Nanos> {
        let end = Some(clock::now()).filter(|&now| self.store.is_due(now))?;
        self.border = Some((end, Vec::new()));
        Some(end)
    }

    fn cut(&mut self, Border { pending, restated }: Border) {
        let Some((end, later)) = self.border.take() else { return };
        self.write_staged(end, pending, |info| (info.last, info.continued) = (true, true));
        self.store.cut(end);
        (self.next.last, self.next.continued, self.is_blank, self.pending) = (false, false, true, Vec::new());
        self.staged.extend(restated.into_iter().chain(later));
    }

    fn flush(&mut self, settled: Nanos, pending: &mut dyn FnMut(Nanos) -> Vec<Event>) {
        let now = clock::now();
        let (pending, is_blocked) = (pending(now), self.turn.manager.sources.waits.open().next().is_some());
        // An empty chunk still tells that the process lived, and its open waits went on, until now.
        if !self.staged.is_empty() || self.is_blank || is_blocked || !pending.is_empty() || !self.pending.is_empty() {
            self.write_staged(now, pending, |info| info.settled = info.settled.max(settled));
        }
    }

    fn finish(&mut self, time: Nanos, complete: bool) {
        self.staged.extend(self.border.take().into_iter().flat_map(|(_, later)| later));
        // What was lost in this last round is told too. On a full disk, that may be all that fits.
        for _ in 0..2 {
            self.staged.extend(self.turn.unreported_loss(time));
            if self.write_staged(time, Vec::new(), |info| info.last = complete) {
                break;
            }
        }
    }

    fn copy(&mut self, mut snapshot: Snapshot) -> io::Result<FileCopy> {
        snapshot.events.sort_by_key(|event| event.time);
        let (mut ending, mut rest) = (Vec::new(), snapshot.events.as_slice());
        let mut info = ChunkInfo { start: snapshot.time, end: snapshot.time, ..self.next.clone() };
        while !info.last {
            let (chunk, count) = self.seal(&mut info, rest, &[], |info| info.last = true);
            ending.extend(chunk);
            (info, rest) = (following(info), &rest[count..]);
        }
        self.store.copy(ending)
    }
}
