//! Prepares buffers for a Java consumer: each event comes after the definitions that it needs.

use evtrace_format::{Encoder, Event, Nanos, Records};

use super::{Outlet, account, loss_events};
use crate::TraceManager;
use crate::buffers::Buffer;

/// The consumer remembers every definition, so numbering starts afresh after this many.
const MOST_DEFINITIONS: usize = 1 << 16;

pub(super) struct Delivery {
    manager: &'static TraceManager,
    encoder: Encoder,
    records: Vec<u8>,
}

impl Delivery {
    pub fn new(manager: &'static TraceManager) -> Self {
        Self { manager, encoder: Encoder::default(), records: Vec::new() }
    }

    /// Adds an event, going on to further buffers as needed. `None` if the pool has run dry.
    fn put(&mut self, event: Event, owner: u64, current: &mut Option<Box<Buffer>>) -> Option<()> {
        self.records.clear();
        self.encoder.restart_clock();
        self.encoder.write(event, &self.manager.tables, &mut self.records);
        for record in Records::new(&self.records).flatten() {
            if current.as_ref().is_none_or(|buffer| buffer.room() < record.bytes.len()) {
                current.take().into_iter().for_each(|full| self.manager.consumer.deliver(full));
                *current = self.manager.pool.take(owner);
            }
            current.as_mut()?.append(record.bytes);
        }
        self.manager.statistics.bytes_written.add(self.records.len() as u64);
        Some(())
    }
}

impl Outlet for Delivery {
    fn take(&mut self, owner: u64, events: &mut dyn Iterator<Item = Event>) {
        if self.manager.consumer.take_metadata_reset() || self.encoder.definitions() > MOST_DEFINITIONS {
            self.encoder = Encoder::default();
        }
        let mut current = None;
        for event in events {
            let written = self.put(event, owner, &mut current).is_some();
            account(self.manager, &[event], written);
            if !written {
                // Some definitions may have gone with it.
                self.encoder = Encoder::default();
                self.manager.statistics.note_shortage();
            }
        }
        current.into_iter().for_each(|last| self.manager.consumer.deliver(last));
    }

    fn flush(&mut self, _: Nanos) {}

    fn finish(&mut self, time: Nanos) {
        if let Some(lost) = self.manager.statistics.take_unreported() {
            self.take(0, &mut loss_events(lost, time));
        }
    }
}
