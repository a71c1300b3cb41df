//! Prepares buffers for a Java consumer: each event comes after the definitions that it needs.

use evtrace_format::{Encoder, Event, Nanos, Records};

use super::{Sink, Turn, account};
use crate::buffers::{Buffer, Glossary};
use crate::config::Config;

/// However small `memory` is, the numbering lasts for this many bytes of definitions.
const LEAST_GLOSSARY: usize = 64 << 10;

pub(super) struct ToJava {
    turn: Turn,
    encoder: Encoder,
    /// What the encoder has defined. Numbering starts afresh once that is `most_bytes`.
    glossary: Glossary,
    most_bytes: usize,
    records: Vec<u8>,
}

impl ToJava {
    pub fn new(turn: Turn, config: &Config) -> Self {
        let (encoder, glossary, records) = Default::default();
        Self { turn, encoder, glossary, most_bytes: (config.budget().staging / 2).max(LEAST_GLOSSARY), records }
    }

    /// Adds an event, going on to further buffers as needed. `None` if the pool has run dry.
    fn put(&mut self, event: Event, owner: u64, current: &mut Option<Box<Buffer>>) -> Option<()> {
        let manager = self.turn.manager;
        self.records.clear();
        self.encoder.restart_clock();
        self.encoder.write(event, &manager.tables, &mut self.records);
        for record in Records::new(&self.records).flatten() {
            if current.as_ref().is_none_or(|buffer| buffer.room() < record.bytes.len()) {
                current.take().into_iter().for_each(|full| manager.consumer.deliver(full));
                current.insert(manager.pool.take(owner)?).glossary = Some(self.glossary.clone());
            }
            current.as_mut()?.append(record.bytes);
            if record.is_definition() {
                self.glossary.add(record.bytes);
            }
        }
        manager.statistics.bytes_written.add(self.records.len() as u64);
        Some(())
    }
}

impl Sink for ToJava {
    fn take(&mut self, owner: u64, events: &mut dyn Iterator<Item = Event>) {
        let manager = self.turn.manager;
        if manager.consumer.take_metadata_reset() || self.glossary.len() > self.most_bytes {
            (self.encoder, self.glossary) = Default::default();
        }
        let mut current = None;
        for event in events {
            let written = self.put(event, owner, &mut current).is_some();
            account(manager, &[event], written);
            if !written {
                // Some definitions may have gone with it.
                (self.encoder, self.glossary) = Default::default();
                manager.statistics.note_shortage();
            }
        }
        current.into_iter().for_each(|last| manager.consumer.deliver(last));
    }

    fn finish(&mut self, time: Nanos, _: bool) {
        self.take(0, &mut self.turn.unreported_loss(time).into_iter());
    }
}
