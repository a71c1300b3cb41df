//! Every interleaving of the buffer hand-over. The code under test is the shipped source, compiled
//! here over loom's atomics and locks.

mod sync {
    pub use loom::sync::atomic::AtomicPtr;
    pub use loom::sync::{Condvar, Mutex, MutexGuard};
}

#[path = "../src/buffers/queue.rs"]
mod queue;
#[path = "../src/buffers/slot.rs"]
mod slot;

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
