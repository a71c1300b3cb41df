//! Reads the kernel's clocks of a thread at its hooks, to tell where it ran, slept, or waited for a core.
//!
//! A hook reads them unless that was done a moment ago. So of the stretches between the hooks that one reading covers,
//! only the last can be long, and whatever time the thread did not run belongs to that one.
//!
//! The state is the operating system's thread's, and not its recorder's, since an acquisition has no recorder.

use std::cell::RefCell;

use evtrace_format::{Nanos, Ran};

use crate::kernel::{ThreadTimes, Tid};
use crate::mode::Mode;
use crate::{Recorder, TraceManager, clock};

/// The least time between two readings.
const MOMENT: Nanos = Nanos::micros(100);

/// Asking why a thread did not run takes some 10 µs. While holds come fast, that is kept for longer absences.
const ABSENCE: Nanos = Nanos::micros(100);
const ABSENCE_IN_HASTE: Nanos = Nanos::millis(1);

/// Where a thread is at a reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Point {
    /// It has let go of a lock or has woken, and goes on with its own work.
    Free,
    /// It takes a lock, or is about to wait.
    Bound,
}

#[derive(Clone, Copy)]
struct Reading {
    thread: u64,
    time: Nanos,
    times: ThreadTimes,
    point: Point,
}

struct Readings {
    last: Option<(Tid, Reading)>,
    is_carrier: bool,
    /// Each with the time at which it ends.
    unwritten: [Option<(Ran, Nanos)>; 8],
}

thread_local! {
    static READINGS: RefCell<Readings> =
        const { RefCell::new(Readings { last: None, is_carrier: false, unwritten: [None; 8] }) };
}

impl Readings {
    fn read(&mut self, manager: &TraceManager, thread: u64, point: Point) {
        let time = clock::now();
        let Some((tid, last)) = self.last.as_mut().filter(|(_, last)| last.time >= manager.started()) else {
            let tid = Tid::current();
            let times = tid.times().unwrap_or(ThreadTimes { running: tid.running(), queued: Nanos::ZERO });
            (self.last, self.unwritten) = (Some((tid, Reading { thread, time, times, point })), [None; 8]);
            return;
        };
        self.is_carrier |= thread != last.thread;
        if time - last.time < MOMENT {
            return (last.thread, last.point) = (thread, point);
        }
        let Some(place) = self.unwritten.iter_mut().find(|place| place.is_none()) else { return };
        let mut times = ThreadTimes { running: tid.running(), ..last.times };
        let least = if manager.sources.steps.stacks.is_scarce(time) { ABSENCE_IN_HASTE } else { ABSENCE };
        if time - last.time >= times.running - last.times.running + least {
            times.queued = tid.times().map_or(times.queued, |times| times.queued);
        }
        let next = Reading { thread, time, times, point };
        let (ran, end) = between(std::mem::replace(last, next), next);
        *place = Some((Ran { on_carrier: self.is_carrier, ..ran }, end));
    }
}

/// What happened from one reading to the next, and when that ended.
fn between(last: Reading, next: Reading) -> (Ran, Nanos) {
    let duration = next.time - last.time;
    let running = (next.times.running - last.times.running).min(duration);
    let queued = (next.times.queued - last.times.queued).min(duration - running);
    let only_ran = |thread: u64| Ran { thread, duration: running, running, ..Ran::default() };
    // No hook tells when a carrier changes threads. Where there is a choice, the time goes outside of the holds.
    match last.point {
        _ if last.thread == next.thread => (Ran { duration, queued, ..only_ran(next.thread) }, next.time),
        Point::Free => (only_ran(last.thread), last.time + running),
        Point::Bound => (only_ran(next.thread), next.time),
    }
}

impl TraceManager {
    /// The calling thread, whose id is zero if that is not known, has taken a lock.
    #[inline]
    pub(crate) fn step(&self, thread: u64) {
        if self.mode().steps() && thread != 0 {
            READINGS.with_borrow_mut(|readings| readings.read(self, thread, Point::Bound));
        }
    }
}

impl Recorder {
    /// The calling thread is at any other hook. This also writes what its acquisitions have read.
    #[inline]
    pub(crate) fn step(&mut self, mode: Mode, thread: u64, point: Point) {
        if mode.steps() {
            self.read_and_write(thread, point);
        }
    }

    fn read_and_write(&mut self, thread: u64, point: Point) {
        let unwritten = READINGS.with_borrow_mut(|readings| {
            readings.read(self.manager, thread, point);
            readings.unwritten[0].is_some().then(|| std::mem::take(&mut readings.unwritten))
        });
        if let Some(unwritten) = unwritten {
            let now = clock::now();
            self.emit(unwritten.into_iter().flatten().map(|(ran, end)| Ran { age: now - end, ..ran }.at(now)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(thread: u64, [time, running, queued]: [u64; 3], point: Point) -> Reading {
        Reading {
            thread,
            time: Nanos(time),
            times: ThreadTimes { running: Nanos(running), queued: Nanos(queued) },
            point,
        }
    }

    #[test]
    fn a_carriers_time_goes_to_the_thread_that_was_free_to_run() {
        let told = |thread, point| {
            let (ran, end) = between(reading(1, [100, 10, 5], point), reading(thread, [200, 40, 25], Point::Bound));
            [ran.thread, ran.duration.0, ran.running.0, ran.queued.0, end.0]
        };
        assert_eq!(told(1, Point::Free), [1, 100, 30, 20, 200]);
        assert_eq!(told(2, Point::Free), [1, 30, 30, 0, 130]);
        assert_eq!(told(2, Point::Bound), [2, 30, 30, 0, 200]);
    }
}
