//! Tells which sampled objects a collection has looked at. That an object has not been collected means nothing until then.
//!
//! A cohort is the objects from the beginning of one collection to that of the next. So what is allocated while a
//! concurrent collection runs is not taken to have survived it.

use evtrace_format::{Nanos, Survived};

use crate::clock;
use crate::vm::{Collections, Vm};

#[derive(Clone, Copy, Default)]
struct Cohort {
    /// From one. It stays zero if the JVM does not tell of its collections.
    number: u32,
    last_sample: Nanos,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cohorts {
    current: Cohort,
    previous: Cohort,
    survived: Survived,
    /// When the latest collection of the whole heap ended.
    whole_heap_end: Nanos,
}

impl Cohorts {
    pub fn survived(&self) -> Survived {
        self.survived
    }

    /// Catches up with the collector. The dead must be looked for afterwards.
    pub fn advance(&mut self, vm: &dyn Vm) {
        vm.collections().inspect(|&collections| self.advance_to(collections, clock::now()));
    }

    fn advance_to(&mut self, Collections { begun, whole_heap_age }: Collections, now: Nanos) {
        let earlier = self.previous;
        self.whole_heap_end = now - whole_heap_age;
        if self.current.number <= begun {
            self.previous = self.current;
            self.current.number = begun.saturating_add(1);
        }
        let Survived { cohort, whole_heap_cohort } = &mut self.survived;
        for ended in [earlier, self.previous].into_iter().filter(|ended| ended.last_sample + whole_heap_age < now) {
            *whole_heap_cohort = ended.number.max(*whole_heap_cohort);
        }
        // The latest collection may still be running, but not the one before it.
        *cohort = (*cohort).max(*whole_heap_cohort).max(begun.saturating_sub(1));
    }

    /// A collection that has found one object of a cohort dead has met them all.
    pub fn note_death(&mut self, cohort: u32) {
        self.survived.cohort = self.survived.cohort.max(cohort.min(self.previous.number));
    }

    /// How long ago the objects died that are found dead `now`. A young collection comes amid allocations, and so is
    /// noticed at once. One of the whole heap may come while the program is idle.
    pub fn age_of_deaths(&self, now: Nanos) -> Nanos {
        if self.whole_heap_end > self.current.last_sample { now - self.whole_heap_end } else { Nanos::ZERO }
    }

    /// Returns the cohort of an object that is sampled `now`.
    pub fn join(&mut self, now: Nanos) -> u32 {
        self.current.last_sample = self.current.last_sample.max(now);
        self.current.number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes a sample at `now`. Gives its cohort, and the two that have survived.
    fn sample(cohorts: &mut Cohorts, now: u64, begun: u32, whole_heap_end: u64) -> [u32; 3] {
        cohorts.advance_to(Collections { begun, whole_heap_age: Nanos(now - whole_heap_end) }, Nanos(now));
        [cohorts.join(Nanos(now)), cohorts.survived.cohort, cohorts.survived.whole_heap_cohort]
    }

    #[test]
    fn young_collections_vouch_for_no_old_object() {
        let cohorts = &mut Cohorts::default();
        assert_eq!(sample(cohorts, 10, 0, 0), [1, 0, 0]);
        assert_eq!(sample(cohorts, 20, 1, 15), [2, 1, 1]);
        assert_eq!(sample(cohorts, 30, 2, 15), [3, 1, 1]);
        cohorts.note_death(2);
        assert_eq!(sample(cohorts, 40, 2, 15), [3, 2, 1]);
        assert_eq!(sample(cohorts, 50, 5, 15), [6, 4, 1]);
        assert_eq!(sample(cohorts, 60, 6, 55), [7, 6, 6]);
    }

    #[test]
    fn a_death_in_an_idle_program_is_dated_back_to_its_collection() {
        let cohorts = &mut Cohorts::default();
        sample(cohorts, 10, 0, 0);
        cohorts.advance_to(Collections { begun: 1, whole_heap_age: Nanos(70) }, Nanos(100));
        assert_eq!(cohorts.age_of_deaths(Nanos(100)), Nanos(70));
        sample(cohorts, 100, 1, 30);
        cohorts.advance_to(Collections { begun: 2, whole_heap_age: Nanos(90) }, Nanos(120));
        assert_eq!(cohorts.age_of_deaths(Nanos(120)), Nanos::ZERO);
    }

    #[test]
    fn a_concurrent_collection_counts_at_its_end_for_the_objects_from_before_it() {
        let cohorts = &mut Cohorts::default();
        assert_eq!(sample(cohorts, 10, 0, 0), [1, 0, 0]);
        assert_eq!(sample(cohorts, 20, 1, 0), [2, 0, 0]);
        assert_eq!(sample(cohorts, 30, 1, 25), [2, 1, 1]);
        assert_eq!(sample(cohorts, 40, 2, 25), [3, 1, 1]);
    }
}
