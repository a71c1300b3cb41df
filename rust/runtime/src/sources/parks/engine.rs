//! The part of waits for work in the life of a recording.

use std::sync::atomic::Ordering::Relaxed;

use evtrace_format::{Event, Nanos, Outcome};

use super::{Park, Parks};
use crate::TraceManager;
use crate::config::Config;
use crate::intern::Capture;
use crate::mode::Mode;
use crate::sources::{Engine, LASTING, Source};
use crate::vm::World;

impl Engine for Parks {
    fn reset(&self, _: &TraceManager, config: &Config) {
        self.overflowed.store(false, Relaxed);
        let mut watched = false;
        for shard in &self.shards {
            self.retain(&mut shard.lock(), |parker| {
                parker.park = None;
                parker.history.as_mut().map(|history| history.clear()).is_some()
            });
            watched |= !shard.lock().parkers.is_empty();
        }
        self.wanted.fetch_or((config.events.has(Source::Waits) || watched).into(), Relaxed);
    }

    fn start(&self, _: &TraceManager, _: &Config) -> Result<(), &'static str> {
        self.latecomers.lock().clear();
        Ok(())
    }

    fn stop(&self, _: &TraceManager, _: Option<&dyn World>) {
        self.wanted.fetch_and(!super::WHOLE, Relaxed);
    }

    fn unfinished(&self, manager: &TraceManager, world: &dyn World, mode: Mode, time: Nanos) -> Vec<Event> {
        if !mode.has(Source::Waits) {
            return Vec::new();
        }
        self.is_listing.store(true, Relaxed);
        let (mut parks, mut capture) = (self.open(), Capture::default());
        world.for_each_thread(&mut |thread, idle| {
            // Any other idle thread without an entry has parked before the recording began.
            let is_late = || self.latecomers.lock().contains(&thread.id());
            if let Some(idle) =
                idle.filter(|_| !self.has_overflowed() && !manager.mutes(mode, thread.id()) && !is_late())
            {
                let mut site = || manager.site(&mut capture, thread, mode);
                parks.entry(thread.id()).or_insert_with(|| Park::new(manager, manager.started(), site(), idle));
            }
        });
        self.is_listing.store(false, Relaxed);
        self.latecomers.lock().clear();
        parks.values().filter(|park| park.since <= time).map(|park| park.event(time, Outcome::Unfinished)).collect()
    }

    fn pending(&self, _: &TraceManager, mode: Mode, time: Nanos) -> Vec<Event> {
        let open = mode.has(Source::Waits).then(|| self.open()).into_iter().flat_map(|open| open.into_values());
        let lasting = open.filter(|park| park.wake.is_none() && time - park.since >= LASTING);
        lasting.map(|park| park.event(time, Outcome::Unfinished)).collect()
    }

    fn add_ids(&self, _: &TraceManager, ids: &mut Vec<u32>) {
        for shard in &self.shards {
            for parker in shard.lock().parkers.values() {
                let past = parker.history.iter().flat_map(|history| history.wakes());
                let wakers = past.chain(parker.park.and_then(|park| park.wake)).map(|wake| wake.site);
                let sites = wakers.chain(parker.park.map(|park| park.site));
                ids.extend(sites.flat_map(|site| [site.thread.0, site.stack.0]));
                ids.extend(parker.park.map(|park| park.blocker.0));
            }
        }
    }

    fn bytes(&self, _: &TraceManager) -> usize {
        self.bytes.load(Relaxed)
    }
}
