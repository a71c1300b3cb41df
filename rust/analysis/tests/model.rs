//! The blame algorithm against a model that looks at every nanosecond of random lock histories.

use std::collections::BTreeMap;

use evtrace_analysis::{Blame, Blocked, Detail, Filter, Moment, Observer, Owner, Source};
use evtrace_format::*;
use fastrand::Rng;

const LOCK: LockId = LockId(1);

/// Times are multiples of this, which any number of holders up to six divides.
const TICK: u64 = 60;

#[derive(Clone, Copy)]
struct TrueHold {
    start: u64,
    end: u64,
    stack: u32,
    shared: bool,
}

#[derive(Clone, Copy)]
struct TrueWait {
    start: u64,
    end: u64,
    outcome: Outcome,
}

/// Exclusive holds and groups of overlapping shared ones, with gaps between some of them.
fn random_holds(random: &mut Rng, groups: usize) -> Vec<TrueHold> {
    let (mut holds, mut time) = (Vec::new(), 0);
    let shared_in_ten = random.u32(0..=10);
    for _ in 0..groups {
        let (first, shared) = (time + random.u64(0..3), random.u32(0..10) < shared_in_ten);
        for _ in 0..if shared { random.usize(1..=6) } else { 1 } {
            let start = first + if shared { random.u64(0..4) } else { 0 };
            holds.push(TrueHold { start, end: start + random.u64(1..6), stack: random.u32(1..5), shared });
            time = time.max(holds[holds.len() - 1].end);
        }
    }
    holds
}

/// A wait ends with one of the holds, or times out anywhere.
fn random_waits(random: &mut Rng, holds: &[TrueHold], count: usize, longest: u64) -> Vec<TrueWait> {
    let wait = |_| {
        let hold = holds[random.usize(..holds.len())];
        let (end, outcome) = match (random.u32(0..3), hold.shared) {
            (0, _) => (random.u64(hold.start..hold.end), Outcome::TimedOut),
            (_, true) => (hold.start, Outcome::AcquiredShared),
            (_, false) => (hold.start, Outcome::Acquired),
        };
        TrueWait { start: end.saturating_sub(random.u64(1..longest)), end, outcome }
    };
    (0..count).map(wait).filter(|wait| wait.start < wait.end).collect()
}

fn events(holds: &[TrueHold], waits: &[TrueWait]) -> Vec<Event> {
    let ns = |ticks: u64| Nanos(ticks * TICK);
    let mut events = Vec::new();
    for (index, &TrueHold { start, end, stack, shared }) in holds.iter().enumerate() {
        let later = holds.iter().enumerate().filter(|&(other, hold)| (hold.end, other) > (end, index));
        let oldest = ns(end - later.map(|(_, hold)| hold.start).fold(end, u64::min));
        let thread = ThreadId(9000 + index as u32 % 5);
        let (stack, duration, sampling) = (StackId(stack), ns(end - start), Sampling::Exact);
        let hold = Hold { lock: LOCK, thread, stack, duration, shared, sampling, oldest, ..Hold::default() };
        events.push(hold.at(ns(end)));
    }
    for (id, &TrueWait { start, end, outcome }) in (1..).zip(waits) {
        let (wait, thread, stack) = (WaitId(id * 1000), ThreadId(id), StackId(id));
        events.push(WaitBegin { wait, lock: LOCK, thread, stack, timed: true, age: Nanos::ZERO }.at(ns(start)));
        events.push(WaitEnd { wait, outcome }.at(ns(end)));
    }
    events.sort_by_key(|event| event.time);
    events
}

/// Nanoseconds by the number of the wait, and the owner's stack or zero for a handoff.
#[derive(Debug, Default, PartialEq)]
struct Charges(BTreeMap<(u32, u32), u64>);

impl Observer for Charges {
    fn blocked(&mut self, wait: &Blocked, _: &Catalog) {
        for share in wait.shares {
            let owner = match share.owner {
                Owner::Handoff => 0,
                Owner::Thread(_, stack) if stack.is_known() => stack.0,
                _ => u32::MAX,
            };
            *self.0.entry((wait.thread.0, owner)).or_default() += share.time.0;
        }
    }
}

fn brute_force(holds: &[TrueHold], waits: &[TrueWait], (from, to): (u64, u64)) -> Charges {
    let mut charges = Charges::default();
    for (id, wait) in (1..).zip(waits) {
        for tick in wait.start.max(from)..wait.end.min(to) {
            let holders: Vec<_> =
                holds.iter().filter(|hold| (hold.start..hold.end).contains(&tick)).map(|hold| hold.stack).collect();
            for &owner in if holders.is_empty() { &[0] } else { &holders[..] } {
                *charges.0.entry((id, owner)).or_default() += TICK / holders.len().max(1) as u64;
            }
        }
    }
    charges
}

fn check(seed: u64, groups: usize, waits: usize, longest_wait: u64) {
    let random = &mut Rng::with_seed(seed);
    let mut holds = random_holds(random, groups);
    let waits = random_waits(random, &holds, waits, longest_wait);
    // A last exclusive hold shows that nobody holds the lock unseen.
    let end = holds.iter().map(|hold| hold.end).max().unwrap() + 1;
    holds.push(TrueHold { start: end - 1, end, stack: 1, shared: false });

    let detail = [Detail::Stacks, Detail::Threads, Detail::Intervals, Detail::Chains][seed as usize % 4];
    for (from, to) in [(0, end), (random.u64(..end / 2), random.u64(end / 2..end))] {
        let moment = |ticks: u64| Some(Moment::Offset(Nanos(ticks * TICK)));
        let filter = Filter { from: moment(from), to: moment(to), ..Filter::default() };
        let (catalog, mut charges, mut blame) =
            (Catalog::default(), Charges::default(), Blame::with(Source::Locks, detail, &filter));
        let events = events(&holds, &waits).into_iter().map(Item::Event);
        for item in [Item::Start(Box::default())].into_iter().chain(events).chain([Item::End(Nanos(end * TICK))]) {
            blame.feed(&item, &catalog, &mut charges);
        }
        assert_eq!(charges, brute_force(&holds, &waits, (from, to)), "seed {seed}");
    }
}

#[test]
fn short_histories_match_the_model() {
    (0..1000).for_each(|seed| check(seed, 10, 12, 30));
}

/// These are long enough for the batches of shared holds, and for the sums over blocks.
#[test]
fn long_histories_match_the_model() {
    (0..12).for_each(|seed| check(seed, 500, 12, 1200));
}

#[test]
fn crowds_match_the_model() {
    (0..8).for_each(|seed| check(seed, 60, 900, 400));
}
