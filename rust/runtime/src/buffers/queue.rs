//! A first-in, first-out queue on which a consumer can sleep.

use std::collections::VecDeque;
use std::sync::PoisonError;

use crate::sync::{Condvar, Mutex, MutexGuard};

struct State<T> {
    items: VecDeque<T>,
    /// Whether more may come. Sleepers give up once this is false and the queue is empty.
    open: bool,
    /// Lets a push skip the system call when there is nobody to wake.
    sleepers: usize,
}

pub(crate) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

impl<T> Queue<T> {
    /// An empty queue, not yet open.
    pub fn new() -> Self {
        Self { state: Mutex::new(State { items: VecDeque::new(), open: false, sleepers: 0 }), changed: Condvar::new() }
    }

    pub fn push(&self, item: T) {
        let mut state = self.lock();
        state.items.push_back(item);
        if state.sleepers > 0 {
            self.changed.notify_one();
        }
    }

    pub fn pop(&self) -> Option<T> {
        self.lock().items.pop_front()
    }

    /// The next item, or `None` once the queue is closed and empty.
    pub fn pop_or_wait(&self) -> Option<T> {
        let mut state = self.lock();
        while state.items.is_empty() && state.open {
            state.sleepers += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        state.items.pop_front()
    }

    pub fn len(&self) -> usize {
        self.lock().items.len()
    }

    pub fn set_open(&self, open: bool) {
        self.lock().open = open;
        self.changed.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
