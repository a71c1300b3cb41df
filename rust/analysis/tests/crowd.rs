//! A lock with a thousand waiters.

mod common;

use common::{begin, end, hold, rows, run_with};
use evtrace_analysis::{Aspect, Blocked, Detail, Filter, Observer, Owner};
use evtrace_format::*;

const WAITERS: u32 = 1000;

/// All wait from the start, and one gives up after each 10 ns from 10,000 on. Until then, threads 1 and 2 hold the lock
/// in turns from the same stack, for 2 and 6 ns of every 10. Thread 2 spends half of that behind thread 3.
fn crowd() -> Vec<Event> {
    let mut events = Vec::new();
    for waiter in 10..10 + WAITERS {
        events.push(WaitBegin { stack: StackId(4), ..begin(waiter, 1, 0) }.at(Nanos(0)));
        events.push(end(waiter, Outcome::TimedOut).at(Nanos(9900 + 10 * u64::from(waiter))));
    }
    for start in (0..20_000).step_by(10) {
        events.push(hold(1, 2).at(Nanos(start + 3)));
        events.push(begin(2, 2, 0).at(Nanos(start + 5)));
        events.push(Hold { lock: LockId(2), ..hold(3, 3) }.at(Nanos(start + 8)));
        events.push(end(2, Outcome::Acquired).at(Nanos(start + 8)));
        events.push(Hold { stack: StackId(1), ..hold(2, 6) }.at(Nanos(start + 10)));
    }
    events.sort_by_key(|event| event.time);
    events
}

/// The share of the crowd's time that has this label.
fn share(aspect: Aspect, label: &str) -> f64 {
    let rows = rows(&[Aspect::Method, aspect], &crowd());
    let time = |start: &str| -> f64 {
        rows.iter()
            .filter(|row| row.starts_with(start))
            .map(|row| row.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    };
    time(&format!("C.m4 {label} ")) / time("C.m4 ")
}

#[test]
fn drawn_owners_and_roots_are_right_on_average() {
    // The standard errors are about 0.012.
    assert!((share(Aspect::Owner, "t2") - 0.6).abs() < 0.04);
    assert!((share(Aspect::RootOwner, "t3") - 0.3).abs() < 0.04);
    assert_eq!(share(Aspect::RootOwner, "[handoff]"), 0.2);
}

#[derive(Default)]
struct Shares {
    count: usize,
    /// The owners and intervals of the long ones.
    long: Vec<(Owner, std::ops::Range<Nanos>)>,
}

impl Observer for Shares {
    fn blocked(&mut self, wait: &Blocked, _: &Catalog) {
        self.count += wait.shares.len();
        let long = wait.shares_with_time().filter(|(_, share)| share.owner.eq(&Owner::Thread(ThreadId(4), StackId(1))));
        self.long.extend(long.map(|(index, share)| (share.owner, wait.interval(index))));
    }
}

#[test]
fn a_wait_has_few_shares_and_a_long_hold_keeps_its_place() {
    let is_hidden = |event: &Event| {
        matches!(event.body, Body::Hold(hold) if hold.lock == LockId(1)) && (3001..=7000).contains(&event.time.0)
    };
    let mut events = Vec::from_iter(crowd().into_iter().filter(|event| !is_hidden(event)));
    events.push(Hold { stack: StackId(1), ..hold(4, 4000) }.at(Nanos(7000)));
    events.sort_by_key(|event| event.time);
    let mut shares = Shares::default();
    run_with(Detail::Intervals, &Filter::default(), &events, &mut shares);
    // The last few waiters are no crowd, and have a share for each of their 6,400 holds and handoffs.
    assert!(shares.count < 40 * 6400 + 12 * WAITERS as usize, "{}", shares.count);
    assert_eq!(shares.long.len(), WAITERS as usize);
    assert!(shares.long.iter().all(|(_, interval)| *interval == (Nanos(3000)..Nanos(7000))));
}
