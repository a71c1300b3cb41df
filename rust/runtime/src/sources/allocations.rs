//! Samples allocations, and notices when the sampled objects die.
//!
//! The bytes between a thread's samples are exponentially distributed. So an object of size `s` is
//! sampled with probability `1 - exp(-s / interval)`, whatever was allocated before it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use evtrace_format::{Allocation, Collected, Event, Nanos, Survived};
use foldhash::HashSet;
use parking_lot::{Mutex, RwLock};

use super::cohorts::Cohorts;
use super::{Engine, Source};
use crate::config::Config;
use crate::intern::names;
use crate::mode::Mode;
use crate::vm::{JavaThread, Object, Vm, Weak, World};
use crate::{ControlError, Recorder, TraceManager, clock, config};

/// An entry in a half-empty list, and the VM's weak reference.
const OBJECT_BYTES: usize = 2 * size_of::<Sampled>() + size_of::<usize>();

struct Sampled {
    weak: Weak,
    number: u32,
    cohort: u32,
}

/// The sampled objects that were alive when last looked at.
#[derive(Default)]
struct Tracked {
    objects: Vec<Sampled>,
    capacity: usize,
    last_number: u32,
    /// The heap epoch of the last look.
    epoch: u64,
    cohorts: Cohorts,
}

impl Tracked {
    /// Returns the events for what collections have done since the last look.
    fn sweep(&mut self, vm: &dyn Vm, now: Nanos) -> Vec<Event> {
        let (before, mut events) = (self.cohorts.survived(), Vec::new());
        self.cohorts.advance(vm);
        let epoch = vm.heap_epoch();
        // A concurrent collection ends without a pause.
        if std::mem::replace(&mut self.epoch, epoch) == epoch && self.cohorts.survived() == before {
            return events;
        }
        for dead in self.objects.extract_if(.., |object| vm.weak_address(&object.weak).is_none()) {
            self.cohorts.note_death(dead.cohort);
            events.push(Collected { object: dead.number, age: self.cohorts.age_of_deaths(now) }.at(now));
            vm.release_weak(dead.weak);
        }
        events.extend(Some(self.cohorts.survived()).filter(|&after| after != before).map(|after| after.at(now)));
        events
    }

    /// Returns the object's number, if there is room for it, and its cohort.
    fn add(&mut self, object: &dyn Object, now: Nanos) -> (Option<u32>, u32) {
        let cohort = self.cohorts.join(now);
        let weak = if self.objects.len() < self.capacity { object.weak() } else { None };
        let Some(weak) = weak else { return (None, cohort) };
        self.last_number = self.last_number.wrapping_add(1).max(1);
        self.objects.push(Sampled { weak, number: self.last_number, cohort });
        (Some(self.last_number), cohort)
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
        let mut tracked = self.tracked.lock();
        (tracked.capacity, tracked.cohorts) = (config.budget().objects / OBJECT_BYTES, Cohorts::default());
    }

    fn start_late(&self, manager: &TraceManager) {
        if manager.mode().has(Source::Alloc) {
            manager.vm.at_safepoint(&mut |world| world.restart_allocation_sampling());
        }
    }

    fn stop(&self, manager: &TraceManager, world: Option<&dyn World>) {
        if world.is_some() {
            let objects = std::mem::take(&mut self.tracked.lock().objects);
            objects.into_iter().for_each(|object| manager.vm.release_weak(object.weak));
        }
    }

    /// What collections have done since the last sample.
    fn unfinished(&self, manager: &TraceManager, _: &dyn World, mode: Mode, time: Nanos) -> Vec<Event> {
        let (tracked, mut events) = (self.tracked.lock(), Vec::new());
        if !mode.has(Source::Alloc) {
            return events;
        }
        let mut cohorts = tracked.cohorts;
        cohorts.advance(&*manager.vm);
        for dead in tracked.objects.iter().filter(|object| manager.vm.weak_address(&object.weak).is_none()) {
            cohorts.note_death(dead.cohort);
            events.push(Collected { object: dead.number, age: cohorts.age_of_deaths(time) }.at(time));
        }
        events.extend(Some(cohorts.survived()).filter(|&it| it != Survived::default()).map(|it| it.at(time)));
        events
    }

    fn overdue(&self, manager: &TraceManager, mode: Mode) -> Vec<Event> {
        let mut tracked = self.tracked.lock();
        // Weak references can be cleared within an epoch.
        tracked.epoch = u64::MAX;
        if mode.has(Source::Alloc) { tracked.sweep(&*manager.vm, clock::now()) } else { Vec::new() }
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
        let (news, (number, cohort)) = (tracked.sweep(&*manager.vm, now), tracked.add(object, now));
        drop(tracked);
        if number.is_none() {
            manager.statistics.objects_untracked.add(1);
        }

        let class = manager.text_id(names::class(&object.class_name()));
        let (site, object) = (self.site(thread, mode), number.unwrap_or(0));
        let sample =
            Allocation { thread: site.thread, stack: site.stack, class, size, interval, in_tlab, object, cohort };
        self.emit(news.into_iter().chain([sample.at(now)]));
    }
}
