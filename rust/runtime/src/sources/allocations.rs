//! Samples allocations, and notices when the sampled objects die.
//!
//! The bytes between a thread's samples are exponentially distributed. So an object of size `s` is
//! sampled with probability `1 - exp(-s / interval)`, whatever was allocated before it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use evtrace_format::{Allocation, Collected, Event, Nanos};
use foldhash::HashSet;
use parking_lot::{Mutex, RwLock};

use super::{Engine, Source};
use crate::config::Config;
use crate::intern::names;
use crate::mode::Mode;
use crate::vm::{JavaThread, Object, Vm, Weak, World};
use crate::{ControlError, Recorder, TraceManager, clock, config};

/// An entry in a half-empty list, and the VM's weak reference.
const OBJECT_BYTES: usize = 2 * size_of::<(Weak, u32)>() + size_of::<usize>();

/// The sampled objects that were alive when last looked at.
#[derive(Default)]
struct Tracked {
    objects: Vec<(Weak, u32)>,
    capacity: usize,
    last_number: u32,
    /// The heap epoch of the last look.
    epoch: u64,
}

impl Tracked {
    /// Returns the numbers of the objects that have died since the last look.
    fn sweep(&mut self, vm: &dyn Vm) -> Vec<u32> {
        let epoch = vm.heap_epoch();
        if std::mem::replace(&mut self.epoch, epoch) == epoch {
            return Vec::new();
        }
        let dead = self.objects.extract_if(.., |(weak, _)| vm.weak_address(weak).is_none());
        let release = |(weak, number)| {
            vm.release_weak(weak);
            number
        };
        dead.map(release).collect()
    }

    fn add(&mut self, object: &dyn Object) -> Option<u32> {
        let weak = if self.objects.len() < self.capacity { object.weak() } else { None }?;
        self.last_number = self.last_number.wrapping_add(1).max(1);
        self.objects.push((weak, self.last_number));
        Some(self.last_number)
    }
}

#[derive(Default)]
pub(crate) struct Allocations {
    interval: AtomicU64,
    /// The only threads whose samples are kept, by Java id.
    chosen: RwLock<Option<HashSet<u64>>>,
    tracked: Mutex<Tracked>,
}

impl Engine for Allocations {
    fn reset(&self, _: &TraceManager, config: &Config) {
        self.interval.store(config.alloc_interval, Relaxed);
        self.tracked.lock().capacity = config.budget().objects / OBJECT_BYTES;
    }

    fn start_late(&self, manager: &TraceManager) {
        if manager.mode().has(Source::Alloc) {
            manager.vm.at_safepoint(&mut |world| world.restart_allocation_sampling());
        }
    }

    fn stop(&self, manager: &TraceManager, world: Option<&dyn World>) {
        if world.is_some() {
            let objects = std::mem::take(&mut self.tracked.lock().objects);
            objects.into_iter().for_each(|(weak, _)| manager.vm.release_weak(weak));
        }
    }

    /// The deaths that are yet to be reported.
    fn unfinished(&self, manager: &TraceManager, _: &dyn World, _: Mode, time: Nanos) -> Vec<Event> {
        let tracked = self.tracked.lock();
        let dead = tracked.objects.iter().filter(|(weak, _)| manager.vm.weak_address(weak).is_none());
        dead.map(|&(_, object)| Collected { object }.at(time)).collect()
    }

    fn bytes(&self, _: &TraceManager) -> usize {
        self.tracked.lock().objects.len() * OBJECT_BYTES
    }
}

impl TraceManager {
    /// Changes the mean number of bytes between samples, for the rest of this recording.
    pub fn set_allocation_interval(&self, bytes: u64) -> Result<(), ControlError> {
        config::check_alloc_interval(bytes)?;
        let _control = self.control.lock();
        if !self.mode().has(Source::Alloc) {
            return Err(ControlError::State("no recording with events=alloc is under way"));
        }
        // In one safepoint, so that no sample has one interval's chance and the other's weight.
        self.vm.at_safepoint(&mut |world| {
            self.sources.allocations.interval.store(bytes, Relaxed);
            world.restart_allocation_sampling();
        });
        Ok(())
    }

    /// The mean number of bytes between samples, in the current or the last recording.
    pub fn allocation_interval(&self) -> u64 {
        self.sources.allocations.interval.load(Relaxed)
    }

    /// From now on, samples the allocations of only the threads with these Java ids, or of all.
    pub fn choose_allocating_threads(&self, threads: Option<&[u64]>) {
        *self.sources.allocations.chosen.write() = threads.map(|threads| threads.iter().copied().collect());
    }
}

impl Recorder {
    /// How many bytes the thread may allocate before its next sample. The object that goes beyond is it.
    pub fn bytes_until_sample(&mut self) -> u64 {
        self.random.exponential(self.manager.sources.allocations.interval.load(Relaxed))
    }

    /// The calling thread has allocated an object of `size` bytes that is a sample.
    pub fn sample_allocation(&mut self, thread: &dyn JavaThread, object: &dyn Object, size: u64, in_tlab: bool) {
        let (manager, now, mode, id) = (self.manager, clock::now(), self.mode(), thread.id());
        let (allocations, interval) = (&manager.sources.allocations, manager.allocation_interval());
        let chosen = allocations.chosen.read().as_ref().is_none_or(|chosen| chosen.contains(&id));
        if !mode.has(Source::Alloc) || !chosen || manager.mutes(mode, id) {
            return;
        }
        let mut tracked = allocations.tracked.lock();
        let (dead, number) = (tracked.sweep(&*manager.vm), tracked.add(object));
        drop(tracked);
        if number.is_none() {
            manager.statistics.objects_untracked.add(1);
        }

        let class = manager.text_id(names::class(&object.class_name()));
        let (site, object) = (self.site(thread, mode), number.unwrap_or(0));
        let sample = Allocation { thread: site.thread, stack: site.stack, class, size, interval, in_tlab, object };
        self.emit(dead.into_iter().map(|object| Collected { object }.at(now)).chain([sample.at(now)]));
    }
}
