//! The latest waits, by thread. They tell of a hold where it began, and whether its owner was blocked in it.

use std::collections::VecDeque;
use std::iter::successors;
use std::ops::Range;

use evtrace_format::{Hold, LockId, Nanos, Outcome, StackId, ThreadId};

use super::OpenWait;
use crate::keys::entry;

const MOST_WAITS: usize = 1 << 14;

/// A thread may hold thousands of locks at once, and each would look at all its waits.
const MOST_PER_HOLD: usize = 256;

/// A shared hold begins before the wait for it ends, by no more than this. What begins after that is a later hold.
const SHARED_SLACK: Nanos = Nanos::micros(200);

struct Past {
    /// Unknown if the thread gave up.
    acquired: LockId,
    stack: StackId,
    start: Nanos,
    end: Nanos,
    /// The number of the thread's wait before it.
    previous: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Thread {
    latest: Option<usize>,
    blocked_since: Option<Nanos>,
}

#[derive(Default)]
pub(super) struct Recent {
    waits: VecDeque<Past>,
    /// The number of the first of them.
    first: usize,
    threads: Vec<Thread>,
}

impl Recent {
    #[inline]
    pub fn begin(&mut self, thread: ThreadId, time: Nanos) {
        entry(&mut self.threads, thread.0 as usize).blocked_since = Some(time);
    }

    #[inline]
    pub fn end(&mut self, &OpenWait { lock, thread, stack, start, .. }: &OpenWait, end: Nanos, outcome: Outcome) {
        if self.waits.len() == MOST_WAITS {
            self.waits.pop_front();
            self.first += 1;
        }
        let now = Thread { latest: Some(self.first + self.waits.len()), blocked_since: None };
        let previous = std::mem::replace(entry(&mut self.threads, thread.0 as usize), now).latest;
        let acquired = matches!(outcome, Outcome::Acquired | Outcome::AcquiredShared).then_some(lock);
        self.waits.push_back(Past { acquired: acquired.unwrap_or_default(), stack, start, end, previous });
    }

    /// For a hold that ends at `end`, gives the stack of the wait with which it began. `blocked` gets its owner's other
    /// waits in it, the latest first.
    #[inline]
    pub fn during(&self, hold: &Hold, end: Nanos, blocked: &mut Vec<Range<Nanos>>) -> StackId {
        let thread = self.threads.get(hold.thread.0 as usize).filter(|_| hold.thread.is_known());
        let Thread { latest, blocked_since } = thread.copied().unwrap_or_default();
        let (start, slack) = (end - hold.duration, if hold.shared { SHARED_SLACK } else { Nanos::ZERO });
        let wait = |number: Option<usize>| self.waits.get(number?.checked_sub(self.first)?);
        blocked.clear();
        blocked.extend(blocked_since.map(|since| since.max(start)..end));
        for past in successors(wait(latest), |past| wait(past.previous)).take(MOST_PER_HOLD) {
            if past.end < start {
                break;
            } else if past.acquired == hold.lock && past.end <= start + slack {
                return past.stack;
            }
            blocked.push(past.start.max(start)..past.end);
        }
        StackId::UNKNOWN
    }
}
