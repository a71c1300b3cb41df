//! The root causes of waits whose owners were blocked themselves.

mod common;

use std::collections::BTreeMap;

use common::*;
use evtrace_analysis::{Aspect, Blame, Blocked, Chains, Detail, Filter, Label, Moment, Observer, Owner, Source, Table};
use evtrace_format::*;
use evtrace_text::{Pattern, ranked};
use fastrand::Rng;

const BY_ROOT: [Aspect; 3] = [Aspect::Thread, Aspect::Owner, Aspect::RootOwner];

fn hold_of(lock: u32, thread: u32, duration: u64) -> Hold {
    Hold { lock: LockId(lock), ..hold(thread, duration) }
}

/// t1 waits for t2 from 10 to 200. Meanwhile t2 waits for t3 from 30 to 130, and has that lock at 140.
fn three_threads() -> Vec<Event> {
    vec![
        begin(1, 1, 0).at(Nanos(10)),
        begin(2, 2, 0).at(Nanos(30)),
        hold_of(2, 3, 130).at(Nanos(130)),
        end(2, Outcome::Acquired).at(Nanos(140)),
        hold_of(1, 2, 200).at(Nanos(200)),
        end(1, Outcome::Acquired).at(Nanos(200)),
    ]
}

#[test]
fn the_third_thread_is_the_root_cause() {
    let expected = ["t1 t2 t3 100", "t2 t3 t3 100", "t1 t2 t2 80", "t1 t2 [handoff] 10", "t2 [handoff] [handoff] 10"];
    assert_eq!(rows(&BY_ROOT, &three_threads()), expected);
    assert_eq!(rows(&[Aspect::RootOwnerMethod, Aspect::RootOwnerStack], &three_threads())[0], "C.m3 C.m3:1 200");

    let mut chains = Chains::default();
    run_with(Detail::Chains, &Filter::default(), &three_threads(), &mut chains);
    let worst = &ranked(chains.rows(), &Chains::STEP, &catalog(), |sums| sums.time)[0];
    assert_eq!(words(&worst.key).replace("(Unknown Source)", ""), "t C.m1 L t C.m2 L t C.m3");
    assert_eq!((worst.sums.time, worst.sums.waits.count, chains.total()), (Nanos(100), 1, Nanos(110)));
}

#[test]
fn a_filter_does_not_cut_a_chain() {
    let (threads, to) = (Pattern::any(&["t1".into()]), Some(Moment::Offset(Nanos(100))));
    let filter = Filter { threads, to, ..Filter::default() };
    assert_eq!(filtered_rows(&BY_ROOT, &filter, &three_threads()), ["t1 t2 t3 70", "t1 t2 t2 20"]);
}

/// The owner gives up on a lock that is released only after several batches of other waits.
#[test]
fn a_wait_that_timed_out_is_part_of_the_chain() {
    let mut events = three_threads();
    events.splice(2..4, [end(2, Outcome::TimedOut).at(Nanos(140))]);
    for time in (1000..).step_by(10).take(10_000) {
        events.extend([begin(4, 4, 0).at(Nanos(time)), end(4, Outcome::Acquired).at(Nanos(time + 1))]);
    }
    events.push(hold_of(2, 3, 200_000).at(Nanos(200_000)));
    assert_eq!(rows(&BY_ROOT, &events)[1..], ["t1 t2 t3 110", "t2 t3 t3 110", "t1 t2 t2 80"]);
}

#[test]
fn a_blocked_reader_passes_on_only_its_own_share() {
    let read = |thread: u32| Hold { shared: true, oldest: Nanos(200), ..hold(thread, 200) }.at(Nanos(200));
    let mut events = three_threads();
    events.splice(4..5, [read(2), read(4)]);
    let rows = rows(&BY_ROOT, &events);
    assert_eq!(rows[1..5], ["t1 t4 t4 95", "t1 t2 t3 50", "t1 t2 t2 40", "t2 [handoff] [handoff] 10"]);
}

#[test]
fn a_deadlock_comes_back_to_its_waiter() {
    let stuck = |lock: u32, thread: u32| Hold { unfinished: true, ..hold_of(lock, thread, 1000) }.at(Nanos(1000));
    let events = [begin(1, 1, 0).at(Nanos(100)), begin(2, 2, 0).at(Nanos(400)), stuck(1, 2), stuck(2, 1)];
    assert_eq!(rows(&BY_ROOT, &events), ["t1 t2 t1 600", "t2 t1 t2 600", "t1 t2 t2 300"]);
}

#[test]
fn a_sampled_owner_is_not_followed() {
    let mut events = three_threads();
    events[4] = Hold { sampling: Sampling::Stackless, ..hold(2, 200) }.at(Nanos(200));
    assert_eq!(rows(&BY_ROOT, &events)[0], "t1 t2 t2 190");
}

/// Nanoseconds by the threads from the waiter to the root, which is zero for a handoff.
#[derive(Debug, Default, PartialEq)]
struct Paths(BTreeMap<Vec<u32>, u64>);

impl Observer for Paths {
    fn blocked(&mut self, wait: &Blocked, _: &Catalog) {
        let mut time = wait.start;
        for (index, share) in wait.shares_with_time() {
            assert_eq!(wait.interval(index), time..time + share.time);
            time += share.time;
            let root = if let Owner::Thread(thread, _) = wait.root(index) { thread.0 } else { 0 };
            let links = wait.chain(index).iter().map(|link| link.thread.0);
            *self.0.entry([wait.thread.0].into_iter().chain(links).chain([root]).collect()).or_default() +=
                share.time.0;
        }
        assert_eq!(time, wait.end);
    }
}

/// Four threads take three locks in rising order, and now and then give up. Each nanosecond is followed to its root.
fn simulate(random: &mut Rng, length: u64) -> (Vec<Event>, Paths) {
    let (mut events, mut paths) = (Vec::new(), Paths::default());
    let (mut owners, mut wanted) = ([None::<(u32, u64)>; 4], [None::<usize>; 5]);
    for time in 0..length {
        let (thread, now) = (random.u32(1..=4), Nanos(time));
        let innermost = (1..=3).rev().find(|&lock| owners[lock].is_some_and(|(owner, _)| owner == thread));
        match (wanted[thread as usize], innermost) {
            (Some(lock), _) if owners[lock].is_none() || random.u32(..8) == 0 => {
                let outcome = if owners[lock].is_none() { Outcome::Acquired } else { Outcome::TimedOut };
                owners[lock].get_or_insert((thread, time));
                wanted[thread as usize] = None;
                events.push(end(thread, outcome).at(now));
            }
            (Some(_), _) => {}
            (None, Some(lock)) if lock == 3 || random.bool() => {
                events.push(hold_of(lock as u32, thread, time - owners[lock].take().unwrap().1).at(now));
            }
            (None, _) => {
                let lock = random.usize(innermost.unwrap_or(0) + 1..=3);
                if owners[lock].get_or_insert((thread, time)).0 != thread {
                    wanted[thread as usize] = Some(lock);
                    events.push(begin(thread, lock as u32, 0).at(now));
                }
            }
        }
        for waiter in (1..=4).filter(|&waiter| wanted[waiter as usize].is_some()) {
            let next = |&thread: &u32| Some(owners[wanted[thread as usize]?].map_or(0, |(owner, _)| owner));
            *paths.0.entry(std::iter::successors(Some(waiter), next).collect()).or_default() += 1;
        }
    }
    for (lock, owner) in (0..).zip(owners).skip(1) {
        // A hold of no length shows that a lock is free.
        let (thread, since) = owner.unwrap_or((1, length));
        events.push(Hold { unfinished: true, ..hold_of(lock, thread, length - since) }.at(Nanos(length)));
    }
    (events, paths)
}

#[test]
fn random_chains_match_the_model() {
    // The last is long enough for old waits to be forgotten.
    for (seed, length) in (0..40).map(|seed| (seed, 1000)).chain([(40, 800_000)]) {
        let ((events, expected), mut paths) = (simulate(&mut Rng::with_seed(seed), length), Paths::default());
        run_with(Detail::Chains, &Filter::default(), &events, &mut paths);
        assert_eq!(paths, expected, "seed {seed}");
        assert!(length == 1000 || expected.0.keys().any(|path| path.len() == 4));
    }
}

/// Events that no JVM would write: overlapping holds, waits that never end, and threads in several places at once.
#[test]
fn following_chains_changes_no_owners_time_in_any_trace() {
    for mut random in (0..300).map(Rng::with_seed) {
        let scale = 1 << random.u32(..50);
        let event = |step: u64| {
            let (thread, lock, time) = (random.u32(..=4), random.u32(1..=3), Nanos(step * scale));
            let (length, shared) = (Nanos(random.u64(..20 * scale)), random.bool());
            let (owner, stack) = (ThreadId(random.u32(..=4)), StackId(thread));
            match random.u32(..8) {
                0..3 => begin(thread, lock, 0).at(time),
                3 => end(thread, Outcome::from_number(random.u64(..5))).at(time),
                4 => {
                    ShortHolds { lock: LockId(lock), age: length, span: length, held: Nanos(scale), count: 2 }.at(time)
                }
                5 => {
                    let (lock, thread, handoff) = (LockId(lock), ThreadId(thread), false);
                    GroupPart {
                        lock,
                        thread,
                        stack,
                        duration: length,
                        owner,
                        owner_stack: stack,
                        handoff,
                        last: shared,
                    }
                    .at(time)
                }
                _ => Hold { shared, ..hold_of(lock, thread, length.0) }.at(time),
            }
        };
        let events: Vec<_> = (0..100).map(event).collect();
        let [summed, chained] = [Detail::Threads, Detail::Chains].map(|detail| {
            let aspects = [Aspect::Lock, Aspect::Thread, Aspect::Owner];
            let mut table = Table::new(&aspects);
            run_with(detail, &Filter::default(), &events, &mut table);
            ranked(table.rows(), &aspects, &catalog(), |sums| sums.time)
        });
        assert!(summed == chained && !summed.is_empty(), "{events:?}");
    }
}

/// Each lock has two readers, which both wait for the next. Each further lock would double the number of chains.
#[test]
fn chains_that_branch_too_often_are_cut_short() {
    let (mut catalog, mut events, length) = (Catalog::default(), Vec::new(), Nanos(1 << 50));
    for number in 2..=37 {
        let thread = catalog.add_thread(Thread { java_id: number.into(), name: "t".into(), is_virtual: false });
        if number < 36 {
            events.insert(0, WaitBegin { thread, ..begin(number, number / 2 + 1, 0) }.at(Nanos::ZERO));
        }
        events.push(Hold { thread, shared: true, oldest: length, ..hold_of(number / 2, 1, length.0) }.at(length));
    }
    let mut table = Table::new(&[Aspect::RootOwner]);
    let mut blame = Blame::with(Source::Locks, Detail::Chains, &Filter::default());
    blame.feed_events(&events, &catalog, &mut table);
    blame.feed(&Item::End(length), &catalog, &mut table);
    let roots: Vec<_> = ranked(table.rows(), &[Aspect::RootOwner], &catalog, |sums| sums.time)
        .iter()
        .map(|row| row.key[0].label.clone())
        .collect();
    assert!(table.total().0 == 34 * length.0 && roots == [Label::Thread("t".into()), Label::Unknown], "{roots:?}");
}

#[test]
fn the_holds_of_one_sample_are_one_share_and_the_last_handoff_keeps_its_place() {
    struct Intervals(Vec<(bool, u64, u64)>);
    impl Observer for Intervals {
        fn blocked(&mut self, wait: &Blocked, _: &Catalog) {
            let place =
                |index: usize| (wait.shares[index].sampled, wait.interval(index).start.0, wait.interval(index).end.0);
            self.0.extend((0..wait.shares.len()).map(place));
        }
    }
    let run = ShortHolds { lock: LockId(1), age: Nanos(6), span: Nanos(6), held: Nanos(4), count: 2 };
    let runs = (1..=50).map(|number| run.at(Nanos(10 * number)));
    let events =
        [begin(1, 1, 0).at(Nanos::ZERO)].into_iter().chain(runs).chain([end(1, Outcome::Acquired).at(Nanos(520))]);
    let mut intervals = Intervals(Vec::new());
    run_with(Detail::Intervals, &Filter::default(), &events.collect::<Vec<_>>(), &mut intervals);
    assert_eq!(intervals.0, [(false, 0, 4), (true, 4, 204), (false, 204, 500), (false, 500, 520)]);
}
