//! Gives each distinct method, stack, thread and lock an id, within a memory budget.

mod capture;
pub(crate) mod names;

use std::borrow::Borrow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

pub(crate) use capture::Capture;
use evtrace_format::{Definition, Definitions, Frame, StackId, ThreadId};
use foldhash::{HashMap, HashSet};
use parking_lot::RwLock;

use crate::vm::RawFrame;

/// What an entry costs beyond its contents: its allocations, and its places in half-empty maps.
const ENTRY_BYTES: usize = 224;
const THREAD_BYTES: usize = ENTRY_BYTES + 32;
const SHORTCUT_BYTES: usize = 96;

struct Entry {
    definition: Arc<Definition>,
    /// The last cycle in which it was asked for.
    used: AtomicU32,
}

#[derive(Default)]
struct Maps {
    entries: HashMap<u32, Entry>,
    ids: HashMap<Arc<Definition>, u32>,
    /// From a walked stack to its id, so that only a new stack needs its symbols resolved.
    shortcuts: HashMap<Box<[RawFrame]>, u32>,
    last_id: u32,
    bytes: usize,
}

/// An id may be cached outside the tables for the [cycle](Tables::cycle) in which it was given.
/// When room runs short, the writer thread evicts what two cycles have not asked for.
#[derive(Default)]
pub(crate) struct Tables {
    maps: RwLock<Maps>,
    cycle: AtomicU32,
    budget: AtomicUsize,
    /// For how many threads there is room beyond the budget.
    crowd: AtomicUsize,
    /// Something did not fit since the last eviction.
    overflowed: AtomicBool,
}

impl Tables {
    pub fn set_budget(&self, bytes: usize) {
        self.budget.store(bytes, Relaxed);
    }

    pub fn make_room_for_threads(&self, count: usize) {
        self.crowd.fetch_add(count, Relaxed);
    }

    fn room(&self) -> usize {
        self.budget.load(Relaxed) + self.crowd.load(Relaxed) * THREAD_BYTES
    }

    /// Counts the writer thread's rounds.
    pub fn cycle(&self) -> u32 {
        self.cycle.load(Relaxed)
    }

    pub fn bytes(&self) -> usize {
        self.maps.read().bytes
    }

    /// The id of `definition`, or `None` if it is new and there is no room.
    pub fn intern(&self, definition: Definition) -> Option<u32> {
        let known = |maps: &Maps| maps.ids.get(&definition).and_then(|&id| self.touch(maps, id));
        if let Some(id) = known(&self.maps.read()) {
            return Some(id);
        }
        let mut maps = self.maps.write();
        if let Some(id) = known(&maps) {
            return Some(id);
        }
        self.charge(&mut maps, cost(&definition))?;
        let id = loop {
            maps.last_id = maps.last_id.wrapping_add(1);
            if maps.last_id != 0 && !maps.entries.contains_key(&maps.last_id) {
                break maps.last_id;
            }
        };
        let definition = Arc::new(definition);
        maps.ids.insert(Arc::clone(&definition), id);
        maps.entries.insert(id, Entry { definition, used: self.cycle().into() });
        Some(id)
    }

    /// The latest names that are still here of the threads with these Java ids.
    pub fn threads(&self, java_ids: &HashSet<u64>) -> HashMap<u64, ThreadId> {
        let (maps, mut found) = (self.maps.read(), HashMap::<_, ThreadId>::default());
        for (&id, entry) in maps.entries.iter().take_while(|_| !java_ids.is_empty()) {
            if let Definition::Thread(thread) = &*entry.definition
                && java_ids.contains(&thread.java_id)
            {
                let latest = found.entry(thread.java_id).or_default();
                latest.0 = latest.0.max(self.touch(&maps, id).unwrap_or(0));
            }
        }
        found
    }

    fn find_stack(&self, walked: &[RawFrame]) -> Option<StackId> {
        let maps = self.maps.read();
        self.touch(&maps, *maps.shortcuts.get(walked)?).map(StackId)
    }

    fn add_shortcut(&self, walked: &[RawFrame], stack: StackId) {
        let mut maps = self.maps.write();
        if !maps.shortcuts.contains_key(walked) && self.charge(&mut maps, shortcut_cost(walked)).is_some() {
            maps.shortcuts.insert(walked.into(), stack.0);
        }
    }

    /// Ends a cycle. If room is short, evicts all that is stale but for the ids that `in_use` gives.
    pub fn end_cycle(&self, in_use: impl FnOnce() -> Vec<u32>) {
        let cycle = self.cycle.fetch_add(1, Relaxed);
        if !self.overflowed.swap(false, Relaxed) && self.bytes() < self.room() - self.budget.load(Relaxed) / 4 {
            return;
        }
        let in_use = in_use();
        let maps = &mut *self.maps.write();
        let fresh = |entry: &Entry| self.cycle().wrapping_sub(entry.used.load(Relaxed)) <= 2;
        let keep = |id: u32| maps.entries.get(&id).inspect(|entry| entry.used.store(cycle, Relaxed));
        for id in in_use {
            keep(id);
        }
        for entry in maps.entries.values().filter(|entry| fresh(entry)) {
            if let Definition::Stack(stack) = &*entry.definition {
                for frame in &stack.frames {
                    keep(frame.method.0);
                }
            }
        }
        maps.entries.retain(|_, entry| fresh(entry));
        maps.ids.retain(|_, id| maps.entries.contains_key(id));
        maps.shortcuts = HashMap::default();
        maps.bytes = maps.entries.values().map(|entry| cost(&entry.definition)).sum();
    }

    fn touch(&self, maps: &Maps, id: u32) -> Option<u32> {
        let (used, cycle) = (&maps.entries.get(&id)?.used, self.cycle());
        // Most calls find it marked already, and leave the cache line shared.
        if used.load(Relaxed) != cycle {
            used.store(cycle, Relaxed);
        }
        Some(id)
    }

    fn charge(&self, maps: &mut Maps, bytes: usize) -> Option<()> {
        if maps.bytes + bytes > self.room() {
            self.overflowed.store(true, Relaxed);
            return None;
        }
        maps.bytes += bytes;
        Some(())
    }
}

impl Definitions for Tables {
    fn get(&self, id: u32) -> Option<impl Borrow<Definition>> {
        self.maps.read().entries.get(&id).map(|entry| Arc::clone(&entry.definition))
    }
}

fn cost(definition: &Definition) -> usize {
    ENTRY_BYTES
        + match definition {
            Definition::Method(method) => method.class.len() + method.name.len() + method.file.len(),
            Definition::Stack(stack) => stack.frames.len() * size_of::<Frame>(),
            Definition::Thread(thread) => thread.name.len(),
            Definition::Lock(lock) => lock.class.len() + lock.name.len(),
        }
}

fn shortcut_cost(walked: &[RawFrame]) -> usize {
    SHORTCUT_BYTES + size_of_val(walked)
}
