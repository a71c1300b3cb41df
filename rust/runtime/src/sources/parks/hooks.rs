//! The hooks around a wait for work. They are called only while the manager wants parks.

use std::sync::atomic::Ordering::Relaxed;

use evtrace_format::{Cause, Outcome, Woken};

use super::{PARKER_BYTES, Park, Wake};
use crate::sources::steps::Point;
use crate::vm::{Idle, JavaThread};
use crate::{Recorder, Source, clock};

impl Recorder {
    /// The calling thread is about to park, or to wait on a monitor.
    pub fn begin_park(&mut self, thread: &dyn JavaThread, idle: Idle) {
        self.stall(thread, || idle.1.is_some() || !thread.is_virtual());
        let parks = &self.manager.sources.parks;
        if parks.are_wanted_whole() {
            self.note_park(thread, idle);
            // The shard's mutex orders this with a listing: either that has the park, or this sees the listing.
            if parks.is_listing.load(Relaxed) || !self.mode().recording() {
                parks.latecomers.lock().insert(thread.id());
            }
        }
    }

    fn note_park(&mut self, thread: &dyn JavaThread, idle: Idle) {
        let (manager, id, now) = (self.manager, thread.id(), clock::now());
        let (mode, parks) = (manager.mode(), &manager.sources.parks);
        if manager.mutes(mode, id) {
            return;
        }
        self.step(mode, id, Point::Bound);
        let park = if mode.has(Source::Waits) {
            Park::new(manager, now, self.site(thread, mode), idle)
        } else if mode.recording() && parks.shard(id).parkers.contains_key(&id) {
            Park::new(manager, now, Default::default(), (idle.0, None))
        } else {
            return;
        };
        if parks.parker(&mut parks.shard(id), id, now).map(|parker| parker.park = Some(park)).is_none() {
            parks.overflowed.store(true, Relaxed);
            self.lose(now);
        }
    }

    /// The calling thread is about to unpark, notify or signal the thread with the id `sleeper`.
    pub fn wake(&mut self, thread: &dyn JavaThread, sleeper: u64) {
        if !self.manager.sources.parks.are_wanted_whole() {
            return;
        }
        let (manager, time) = (self.manager, clock::now());
        let (mode, parks) = (manager.mode(), &manager.sources.parks);
        let asleep = |park: &&mut Park| park.wake.is_none();
        let with_park = |change: &dyn Fn(&mut Park)| {
            parks.shard(sleeper).parkers.get_mut(&sleeper)?.park.as_mut().filter(asleep).map(change)
        };
        if mode.recording() && with_park(&|_| {}).is_some() {
            let site = if manager.mutes(mode, thread.id()) { Default::default() } else { self.site(thread, mode) };
            with_park(&|park| park.wake = Some(Wake { time: time.max(park.since), site }));
            self.step(mode, thread.id(), Point::Free);
        }
    }

    /// The calling thread runs again after what [`Self::begin_park`] would have announced.
    pub fn end_park(&mut self, thread: &dyn JavaThread, idle: Idle) {
        if !self.manager.sources.parks.are_wanted_whole() {
            return;
        }
        let (manager, id, now) = (self.manager, thread.id(), clock::now());
        let (mode, parks) = (manager.mode(), &manager.sources.parks);
        let mut shard = parks.shard(id);
        let mut park = None;
        if let Some(parker) = shard.parkers.get_mut(&id) {
            park = parker.park.take();
            if let Some(history) = &mut parker.history {
                park.filter(|park| park.cause != Cause::Wait).inspect(|park| history.add(park, now, parks));
            } else {
                shard.parkers.remove(&id);
                parks.bytes.fetch_sub(PARKER_BYTES, Relaxed);
            }
        }
        drop(shard);
        if !mode.has(Source::Waits) || manager.mutes(mode, id) {
            return;
        }
        self.step(mode, id, Point::Free);
        if let Some(park) = park {
            if let Some(wake) = park.wake.filter(|_| mode.steps() && park.cause == Cause::Park) {
                self.emit([Woken { thread: park.site.thread, age: now - wake.time }.at(now)]);
            }
            self.emit([park.event(now, Outcome::NotWoken)]);
        } else if !parks.has_overflowed() {
            // It parked before the recording began, so nobody saw whether it was woken.
            let park = Park::new(manager, manager.started(), self.site(thread, mode), idle);
            self.emit([park.event(now, Outcome::Woken)]);
        }
    }
}
