//! Prepares buffers for a Java consumer: each event comes after the definitions that it needs.

use evtrace_format::{Body, Encoder, Event, Nanos, Records};

use super::{Sink, Turn, account, notice};
use crate::buffers::{BUFFER_BYTES, Buffer, Glossary};
use crate::clock;
use crate::config::{Config, Destination};

/// However small `memory` is, the numbering lasts for this many bytes of definitions.
const LEAST_GLOSSARY: usize = 64 << 10;

pub(super) struct ToJava {
    turn: Turn,
    encoder: Encoder,
    /// What the encoder has defined. Numbering starts afresh once that is `most_bytes`.
    glossary: Glossary,
    most_bytes: usize,
    records: Vec<u8>,
    /// Beside a file, the consumer may keep only this many buffers, and what it loses is told to it alone.
    allowance: Option<usize>,
    warned_of_loss: bool,
}

impl ToJava {
    pub fn new(turn: Turn, config: &Config) -> Self {
        let ((encoder, glossary, records), budget) = (Default::default(), config.budget());
        // From half of them on, the writer would be hurried all the time.
        let allowance =
            (config.consumer == Destination::Both).then_some((budget.buffers / BUFFER_BYTES * 3 / 8).max(1));
        let most_bytes = (budget.staging / 2).max(LEAST_GLOSSARY);
        Self { turn, encoder, glossary, most_bytes, records, allowance, warned_of_loss: false }
    }

    /// Adds an event, going on to further buffers as needed. `None` if there is none to be had.
    fn put(&mut self, event: Event, owner: u64, current: &mut Option<Box<Buffer>>) -> Option<()> {
        let manager = self.turn.manager;
        self.records.clear();
        self.encoder.restart_clock();
        self.encoder.write(event, &manager.tables, &mut self.records);
        for record in Records::new(&self.records).flatten() {
            if current.as_ref().is_none_or(|buffer| buffer.room() < record.bytes.len()) {
                current.take().into_iter().for_each(|full| manager.consumer.deliver(full));
                self.allowance.is_none_or(|most| manager.consumer.backlog() < most).then_some(())?;
                current.insert(manager.pool.take(owner)?).glossary = Some(self.glossary.clone());
            }
            current.as_mut()?.append(record.bytes);
            if record.is_definition() {
                self.glossary.add(record.bytes);
            }
        }
        manager.statistics.bytes_written.add(if self.allowance.is_none() { self.records.len() as u64 } else { 0 });
        Some(())
    }

    fn deliver(&mut self, owner: u64, events: Vec<Event>) {
        let manager = self.turn.manager;
        if manager.consumer.take_metadata_reset() || self.glossary.len() > self.most_bytes {
            (self.encoder, self.glossary) = Default::default();
        }
        let mut current = None;
        for event in events {
            let written = self.put(event, owner, &mut current).is_some();
            if self.allowance.is_none() {
                account(manager, &[event], written);
            }
            if !written {
                // Some definitions may have gone with it.
                (self.encoder, self.glossary) = Default::default();
                self.note_loss(event);
            }
        }
        current.into_iter().for_each(|last| manager.consumer.deliver(last));
    }

    fn note_loss(&mut self, event: Event) {
        let manager = self.turn.manager;
        if self.allowance.is_none() {
            return manager.statistics.note_shortage();
        }
        manager.consumer.lose(&[event]);
        if !matches!(event.body, Body::Loss(_)) && !std::mem::replace(&mut self.warned_of_loss, true) {
            manager.vm.warn("the Java consumer has fallen behind, and misses events; the file still gets them");
        }
    }

    fn tell_own_loss(&mut self, now: Nanos) {
        let lost = self.turn.run(|| self.turn.manager.consumer.lost.take()).flatten();
        self.deliver(0, notice(lost, now));
    }
}

impl Sink for ToJava {
    fn take(&mut self, owner: u64, events: &mut dyn Iterator<Item = Event>) {
        let told = self.turn.manager.consumer.told.lock();
        let events = events.map(|event| told.rest_of(event)).collect();
        drop(told);
        self.deliver(owner, events);
    }

    fn take_parts(&mut self, parts: Vec<Event>) {
        self.deliver(0, parts);
    }

    fn flush(&mut self, _: Nanos, _: &mut dyn FnMut(Nanos) -> Vec<Event>) {
        self.tell_own_loss(clock::now());
    }

    fn finish(&mut self, time: Nanos, _: bool) {
        // Beside a file, the last word may go beyond the allowance.
        match self.allowance.as_mut() {
            Some(most) => *most = usize::MAX,
            None => self.deliver(0, self.turn.unreported_loss(time)),
        }
        self.tell_own_loss(time);
    }
}
