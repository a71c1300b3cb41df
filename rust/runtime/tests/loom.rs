//! Every interleaving of the buffer hand-over, and of the arming of a lock. The code under test is the shipped source, compiled
//! here over loom's atomics and locks.

mod sync {
    pub use loom::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
    pub use loom::sync::{Condvar, Mutex, MutexGuard};
}

#[allow(dead_code, reason = "the models need only a part of it")]
#[path = "../src/sources/locks/gate.rs"]
mod gate;
#[path = "../src/buffers/queue.rs"]
mod queue;
#[path = "../src/buffers/slot.rs"]
mod slot;

use evtrace_format::Nanos;
use gate::Gate;
use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::thread;
use queue::Queue;
use slot::Slot;

/// Loom fails a test in which two threads touch one of these without synchronising.
#[derive(Default)]
struct Buffer(UnsafeCell<Vec<u32>>);

impl Buffer {
    fn write(&mut self, event: u32) {
        // SAFETY: `&mut self` is exclusive, if the code under test is right; loom checks that.
        self.0.with_mut(|events| unsafe { (*events).push(event) });
    }

    fn events(&self) -> Vec<u32> {
        // SAFETY: as in `write`.
        self.0.with(|events| unsafe { (*events).clone() })
    }
}

#[test]
fn a_steal_neither_loses_nor_repeats_an_event() {
    loom::model(|| {
        let (slot, filled) = (Arc::new(Slot::<Buffer>::new()), Arc::new(Queue::new()));
        let writer = thread::spawn({
            let (slot, filled) = (slot.clone(), filled.clone());
            move || {
                for event in 1..=3 {
                    slot.with(|current| {
                        if let Some(full) = current.take_if(|buffer| buffer.events().len() == 2) {
                            filled.push(full);
                        }
                        current.get_or_insert_default().write(event);
                    });
                }
            }
        });
        let reclaim = || slot.steal().ok().flatten().into_iter().for_each(|stolen| filled.push(stolen));
        reclaim();
        let mut events = filled.pop().map_or(Vec::new(), |buffer| buffer.events());
        reclaim();
        writer.join().unwrap();
        reclaim();
        events.extend(std::iter::from_fn(|| filled.pop()).flat_map(|buffer| buffer.events()));
        events.sort();
        assert_eq!((events, filled.len()), (vec![1, 2, 3], 0));
    });
}

#[test]
fn sleepers_get_every_item_and_wake_at_the_close() {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(|| {
        let queue = Arc::new(Queue::new());
        queue.set_open(true);
        let consumers = [queue.clone(), queue.clone()]
            .map(|queue| thread::spawn(move || std::iter::from_fn(|| queue.pop_or_wait()).sum::<u32>()));
        queue.push(1);
        queue.push(2);
        queue.set_open(false);
        assert_eq!(consumers.map(|consumer| consumer.join().unwrap()).iter().sum::<u32>(), 3);
    });
}

#[test]
fn a_push_alone_wakes_a_sleeper() {
    loom::model(|| {
        let queue = Arc::new(Queue::new());
        queue.set_open(true);
        let consumer = thread::spawn({
            let queue = queue.clone();
            move || queue.pop_or_wait()
        });
        queue.push(7);
        assert_eq!(consumer.join().unwrap(), Some(7));
    });
}

/// Runs `one` and `other` at once on a gate that `prepare` has set, and then `check`.
fn race(prepare: fn(&Gate), one: fn(&Gate), other: fn(&Gate), check: fn(&Gate)) {
    loom::model(move || {
        let gate = Arc::new(Gate::default());
        prepare(&gate);
        let thread = thread::spawn({
            let gate = gate.clone();
            move || one(&gate)
        });
        other(&gate);
        thread.join().unwrap();
        check(&gate);
    });
}

const SINCE: Nanos = Nanos(5);

fn arm(gate: &Gate) {
    gate.arm(SINCE, false, || Nanos(9));
}

fn block(gate: &Gate) {
    gate.add_waiter();
    arm(gate);
}

fn rest(gate: &Gate) {
    block(gate);
    gate.set_on_watchlist(true);
    assert!(gate.try_rest());
}

/// The last waiter takes the lock, and lets it go.
fn leave(gate: &Gate) {
    gate.remove_waiter();
    gate.try_disarm();
}

#[test]
fn a_new_waiter_keeps_the_lock_armed_whatever_the_last_one_does() {
    race(block, block, leave, |gate| assert!(gate.is_armed()));
    let stop_watching = |gate: &Gate| {
        gate.remove_waiter();
        gate.try_close();
    };
    race(rest, block, stop_watching, |gate| assert!(gate.is_armed()));
}

#[test]
fn a_recording_that_starts_arms_no_lock_whose_last_waiter_has_left() {
    race(Gate::add_waiter, arm, leave, |gate| assert!(!gate.is_armed()));
}

#[test]
fn a_release_that_is_reported_knows_when_its_hold_began_and_stays_done() {
    let release = |gate: &Gate| {
        if gate.is_armed() {
            assert_eq!((gate.armed_at.get(), gate.acquired_at.get()), (SINCE, SINCE));
            gate.acquired_at.set(Nanos::ZERO);
        }
    };
    race(|_| {}, block, release, |gate| assert!(gate.is_armed()));
}

#[test]
fn a_rest_that_the_ticker_interrupts_leaves_the_lock_armed() {
    let prepare = |gate: &Gate| {
        rest(gate);
        gate.probe(true, || SINCE);
    };
    let release = |gate: &Gate| {
        if !gate.try_rest() {
            gate.rearm(false);
        }
    };
    race(prepare, |gate| gate.interrupt_rest(|| SINCE), release, |gate| assert!(gate.is_armed()));
}
