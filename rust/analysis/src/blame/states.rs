//! Divides a hold by its owner's state.
//!
//! The trace has the owner's own waits for locks, and the pauses, exactly. For the rest, the sampled stacks suggest
//! when the owner was ready to run, and the kernel's figures correct that as far as they can.

use std::ops::Range;

use evtrace_format::{Catalog, Hold, Nanos, StackId};
use foldhash::HashMap;

use super::activity::{Likeness, REACH, likeness};
use super::cores::{Bounds, Cores, Evidence};
use super::machine::Machine;
use super::portion::scale;
use crate::keys::entry;
use crate::{Doing, State};

/// The tracer takes no figures for a shorter hold. Any sleep or wait for a core makes a hold longer.
const SHORT: Nanos = Nanos::micros(100);

/// Less than one in this many of a stretch is left to its neighbour: every sleep runs a little.
const SLIVER: u64 = 64;

/// What the measured holds of one sort were like.
#[derive(Clone, Copy, Default)]
struct Habit {
    /// The part of the latest that was ready, and the part of that which was queued.
    shares: Option<(f64, f64)>,
    /// Why they were off the cores.
    off: State,
}

/// A hold, and what else the trace has on it.
pub(super) struct Witnesses<'a> {
    pub hold: &'a Hold,
    pub end: Nanos,
    /// The end of each part, and its sampled stack.
    pub parts: &'a [(Nanos, StackId)],
    /// The holds that end in this place are too short to be timed, as a rule.
    pub is_unusually_long: bool,
    pub cores: &'a Cores,
    pub machine: &'a Machine,
    pub catalog: &'a Catalog,
}

/// Some time for each of the stretches that look ready, that have no sample, and that look off the cores.
type ByLook = [Nanos; 3];

/// The place of a stretch in [`ByLook`], unless its state is known.
fn look(state: State) -> Option<usize> {
    match state {
        State::Blocked | State::Paused => None,
        State::Running => Some(0),
        State::Unknown => Some(1),
        _ => Some(2),
    }
}

#[derive(Default)]
pub(super) struct States {
    /// By stack.
    looks: Vec<Option<State>>,
    habits: HashMap<Likeness, Habit>,
    /// The end of each stretch, and what it looks like. The others are scratch space.
    stretches: Vec<(Nanos, Doing)>,
    spare: Vec<(Nanos, Doing)>,
    covers: Vec<Range<Nanos>>,
}

impl States {
    /// Gives the end of each part of a hold, and what its owner did in it. `blocked` has that thread's waits, the latest first.
    pub fn divide(&mut self, seen: &Witnesses, blocked: impl Iterator<Item = Range<Nanos>>) -> &[(Nanos, Doing)] {
        let start = seen.end - seen.hold.duration;
        self.stretches.clear();
        if seen.hold.duration < SHORT {
            self.stretches.extend(seen.parts.iter().map(|&(end, stack)| (end, Doing { stack, state: State::Running })));
            return &self.stretches;
        }
        if seen.hold.unfinished && State::of_stack(seen.hold.stack, seen.catalog) == State::Leaked {
            self.stretches.extend(seen.parts.iter().map(|&(end, stack)| (end, Doing { stack, state: State::Leaked })));
            return &self.stretches;
        }
        for &(end, stack) in seen.parts {
            let state =
                *entry(&mut self.looks, stack.0 as usize).get_or_insert_with(|| State::of_stack(stack, seen.catalog));
            // A sample of a wait for a lock says nothing of the time around that wait.
            self.stretches
                .push((end, Doing { stack, state: if state == State::Blocked { State::Unknown } else { state } }));
        }
        self.cover(start, blocked, |_| State::Blocked);
        let stop = |state: State| if matches!(state, State::Running | State::Unknown) { State::Paused } else { state };
        self.cover(start, seen.machine.pauses(start, seen.end), stop);
        self.correct(start, seen);
        &self.stretches
    }

    /// Changes the state within some ranges, which come the latest first.
    fn cover(&mut self, mut time: Nanos, ranges: impl Iterator<Item = Range<Nanos>>, change: impl Fn(State) -> State) {
        self.covers.clear();
        self.covers.extend(ranges);
        if self.covers.is_empty() {
            return;
        }
        std::mem::swap(&mut self.stretches, &mut self.spare);
        self.stretches.clear();
        for &(end, doing) in &self.spare {
            while time < end {
                let (until, state) = match self.covers.last() {
                    Some(range) if range.end <= time => {
                        self.covers.pop();
                        continue;
                    }
                    Some(range) if range.start <= time => (range.end, change(doing.state)),
                    next => (next.map_or(end, |range| range.start), doing.state),
                };
                time = until.min(end);
                self.stretches.push((time, Doing { state, ..doing }));
            }
        }
    }

    fn lengths(stretches: &[(Nanos, Doing)], start: Nanos) -> impl Iterator<Item = (Nanos, Doing)> {
        stretches.iter().scan(start, |time, &(end, doing)| Some((end - std::mem::replace(time, end), doing)))
    }

    /// Splits the stretches whose state is only a look.
    fn correct(&mut self, start: Nanos, seen: &Witnesses) {
        let (mut all, mut longest_off) = (ByLook::default(), None);
        for (length, doing) in Self::lengths(&self.stretches, start) {
            look(doing.state).into_iter().for_each(|look| all[look] += length);
            longest_off = longest_off.max((look(doing.state) == Some(2)).then_some((length, doing.state)));
        }
        let habit = self.habits.entry(likeness(seen.hold)).or_default();
        habit.off = longest_off.map_or(habit.off, |(_, state)| state);
        let (ready, queued_share) = weigh(all, seen, habit);

        // Readiness goes first to the stretches that look most like it.
        let fill = |time: Nanos| [time.min(all[0]), (time - all[0]).min(all[1]), time - all[0] - all[1]];
        let (least, most, mut time) = (fill(ready.least), fill(ready.most), start);
        std::mem::swap(&mut self.stretches, &mut self.spare);
        self.stretches.clear();
        for (length, doing) in Self::lengths(&self.spare, start) {
            let from = time;
            time += length;
            let Some(look) = look(doing.state).filter(|_| length > Nanos::ZERO) else {
                self.stretches.push((time, doing));
                continue;
            };
            let [least, most] = [least, most].map(|ready| scale(length.0, ready[look].0, all[look].0));
            let running = queued_share.map_or(0, |share| least - (least as f64 * share) as u64);
            let off = match (doing.state, habit.off) {
                // Java code leaves the cores by itself only through a native method or a page fault.
                (State::Running | State::Unknown, State::Unknown) if doing.stack.is_known() => State::Io,
                (State::Running | State::Unknown, usual) => usual,
                (own, _) => own,
            };
            let queued = if queued_share.is_some() { State::NoCore } else { State::Unknown };
            let (sliver, mut done) = (length.0 / SLIVER, 0);
            for (until, state) in [(running, State::Running), (least, queued), (most, State::Unknown), (length.0, off)]
            {
                if until > done + sliver {
                    done = if until + sliver >= length.0 { length.0 } else { until };
                    self.stretches.push((from + Nanos(done), Doing { state, ..doing }));
                }
            }
        }
    }
}

/// For how much of `all` the owner was ready, and what part of that it was queued.
fn weigh(all: ByLook, seen: &Witnesses, habit: &mut Habit) -> (Bounds, Option<f64>) {
    let (duration, open) = (seen.hold.duration, all[0] + all[1] + all[2]);
    let Evidence { ready, queued, queued_share } = seen.cores.during(seen.hold.thread, seen.end - duration, seen.end);
    let is_measured = (ready.most - ready.least).0 <= duration.0 / 8;
    // A thread that is blocked or paused may also spin, or wait for a core.
    let bounds = Bounds { least: (ready.least - (duration - open)).min(open), most: ready.most.min(open) };
    let part = |time: Nanos, share: f64| Nanos((time.0 as f64 * share) as u64);
    let borrowed = habit.shares.filter(|_| !is_measured && duration <= REACH);
    let (least, most) = match borrowed {
        Some((share, _)) => (bounds.clamp(part(open, share)), bounds.clamp(part(open, share))),
        None if is_measured => (bounds.clamp(all[0] + all[1]), bounds.clamp(all[0] + all[1])),
        None => (bounds.clamp(all[0]), bounds.clamp(all[0] + all[1])),
    };
    let guess = match queued_share {
        Some(share) if is_measured => Some(share),
        // What makes one of many short holds long is nearly always the loss of the core.
        Some(_) if seen.is_unusually_long => Some(1.0),
        own => borrowed.map(|(_, share)| share).or(own).or(seen.cores.latest_share),
    };
    let queued = Bounds { least: queued.least - (duration - open), ..queued };
    let share = guess.map(|share| queued.clamp(part(least, share)).min(least).0 as f64 / least.0.max(1) as f64);
    if is_measured && open > Nanos::ZERO {
        habit.shares = Some((least.0 as f64 / open.0 as f64, share.unwrap_or(0.0)));
    }
    (Bounds { least, most }, share)
}
