//! Lets a lock that is built on `LockSupport` declare some parks to be one acquisition.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use evtrace_format::{GroupPart, Nanos};

use super::{Park, Parks, Wake};
use crate::manager::Site;
use crate::vm::{JavaThread, Object};
use crate::{LockRole, Recorder, TraceManager, clock};

/// How many parks of one thread are remembered.
const MOST_PARKS: usize = 256;

type Past = (Nanos, Option<Wake>);

/// The recent parks of a watched thread.
#[derive(Default)]
pub(super) struct History {
    /// The park sequence number: how many parks have ended.
    count: u64,
    /// When each began and who ended it, oldest first. The latest has the number `count - 1`.
    parks: VecDeque<Past>,
    /// The number after that of the latest park to have been pushed out.
    forgotten: u64,
    pub last_used: Nanos,
}

impl History {
    pub fn add(&mut self, park: &Park, now: Nanos, parks: &Parks) {
        let capacity = self.parks.capacity();
        if self.parks.len() == capacity && capacity < MOST_PARKS && parks.take_room(capacity.max(2) * size_of::<Past>())
        {
            self.parks.reserve_exact(capacity.max(2));
        }
        self.count += 1;
        self.last_used = now;
        if self.parks.len() == self.parks.capacity() {
            self.forgotten = self.count - self.parks.len() as u64;
            if self.parks.pop_front().is_none() {
                return;
            }
        }
        self.parks.push_back((park.since, park.wake));
    }

    pub fn clear(&mut self) {
        self.parks.clear();
    }

    pub fn wakes(&self) -> impl Iterator<Item = Wake> {
        self.parks.iter().filter_map(|&(_, wake)| wake)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.parks.capacity() * size_of::<Past>()
    }

    /// Takes out the parks from number `sequence` on, and says whether some of them were forgotten.
    fn take_since(&mut self, sequence: u64) -> (Vec<Past>, bool) {
        let wanted = self.count.saturating_sub(sequence).min(self.parks.len() as u64) as usize;
        let incomplete = sequence < std::mem::take(&mut self.forgotten);
        (self.parks.drain(self.parks.len() - wanted..).collect(), incomplete)
    }
}

impl TraceManager {
    /// The park sequence number of the thread with this id. Its parks are watched from now on.
    pub fn park_sequence(&self, thread: u64) -> u64 {
        let (parks, now) = (&self.sources.parks, clock::now());
        let mut shard = parks.shard(thread);
        let watched = shard.parkers.get(&thread).is_some_and(|parker| parker.history.is_some());
        if !watched && !parks.charge(&mut shard, size_of::<History>(), now) {
            return 0;
        }
        let Some(parker) = parks.parker(&mut shard, thread, now) else {
            parks.bytes.fetch_sub(size_of::<History>(), Relaxed);
            return 0;
        };
        if !watched && self.is_recording() {
            parks.wanted.fetch_or(super::WHOLE, Relaxed);
        }
        let history = parker.history.get_or_insert_default();
        history.last_used = now;
        history.count
    }
}

impl Recorder {
    /// Records the calling thread's parks since `sequence` as one acquisition of `object`.
    pub fn write_group(&mut self, thread: &dyn JavaThread, sequence: u64, object: &dyn Object) {
        let (manager, id, now) = (self.manager, thread.id(), clock::now());
        let mode = manager.mode();
        if !mode.locks() || manager.mutes(mode, id) {
            return;
        }
        let mut shard = manager.sources.parks.shard(id);
        let history = shard.parkers.get_mut(&id).and_then(|parker| parker.history.as_mut());
        let (parks, incomplete) = history.map_or((Vec::new(), false), |history| history.take_since(sequence));
        drop(shard);
        if incomplete {
            self.lose(now);
        }
        let (Some(&(mut from, _)), Some(&(_, last_wake))) = (parks.first(), parks.last()) else { return };

        let role = LockRole::Synchronizer;
        let site = self.site(thread, mode);
        let state = manager.track_lock(object, role).and_then(|lock| manager.sources.locks.get(lock));
        state.inspect(|state| manager.name_lock(state, &mut self.capture, thread, mode, || true));
        let lock = state.map_or_else(|| manager.untracked_lock(object, role), |state| state.id(manager));
        let Site { thread, stack } = site;
        let mut part = |until: Nanos, Site { thread: owner, stack: owner_stack }: Site, handoff: bool, last: bool| {
            let duration = until - std::mem::replace(&mut from, until);
            GroupPart { lock, thread, stack, duration, owner, owner_stack, handoff, last }.at(now)
        };
        let mut parts: Vec<_> =
            parks.iter().filter_map(|&(_, wake)| wake).map(|wake| part(wake.time, wake.site, false, false)).collect();
        parts.push(part(now, Site::default(), last_wake.is_some(), true));
        self.emit(parts);
    }
}
