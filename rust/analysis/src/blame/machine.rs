//! What held up all threads alike: pauses, a quota, and the lack of cores.

use std::collections::VecDeque;
use std::ops::Range;

use evtrace_format::{Nanos, Scheduled};

use crate::State;

const MOST_PAUSES: usize = 1 << 16;

/// A thread that is woken on an idle machine runs within this time.
pub(super) const WAKING: Nanos = Nanos::micros(200);

/// The kernel counts a stop by the quota once it is over, and it is seen later still. So each is taken to be like
/// the last, if that was seen at most this long ago.
const QUOTA_MEMORY: Nanos = Nanos::millis(250);

/// For how long one thread's wait for a core speaks for those of others.
const CROWD_MEMORY: Nanos = Nanos::millis(1000);

#[derive(Default)]
pub(super) struct Machine {
    /// In time order.
    pauses: VecDeque<Range<Nanos>>,
    throttled_until: Nanos,
    crowded_until: Nanos,
    tells_of_cores: bool,
}

impl Machine {
    pub fn add_pause(&mut self, pause: Range<Nanos>) {
        if self.pauses.len() == MOST_PAUSES {
            self.pauses.pop_front();
        }
        let start = self.pauses.back().map_or(pause.start, |last| last.end.max(pause.start));
        self.pauses.push_back(start..pause.end.max(start));
    }

    pub fn add_throttling(&mut self, time: Nanos) {
        self.throttled_until = time + QUOTA_MEMORY;
    }

    pub fn add_scheduled(&mut self, times: Scheduled, time: Nanos) {
        self.tells_of_cores = true;
        if times.queued > WAKING {
            self.crowded_until = time + CROWD_MEMORY;
        }
    }

    /// The parts of the pauses from `start` to `end`, the latest first.
    #[inline]
    pub fn pauses(&self, start: Nanos, end: Nanos) -> impl Iterator<Item = Range<Nanos>> {
        let recent = self.pauses.iter().rev().take_while(move |pause| pause.end > start);
        recent.filter(move |pause| pause.start < end).map(move |pause| pause.start.max(start)..pause.end.min(end))
    }

    /// Why a thread that was woken had not run by `time`.
    pub fn delay(&self, time: Nanos, is_virtual: bool) -> State {
        match () {
            () if time < self.throttled_until => State::Quota,
            () if is_virtual => State::NoCarrier,
            () if time < self.crowded_until => State::NoCore,
            () if self.tells_of_cores => State::Waking,
            () => State::Unknown,
        }
    }
}
