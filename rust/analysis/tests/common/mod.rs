//! Small traces, as events.

#![allow(dead_code, reason = "each test file uses a part")]

use evtrace_analysis::{Aspect, Blame, Detail, Filter, Observer, Source, Table};
use evtrace_format::*;
use evtrace_text::{Name, ranked};

/// Thread `n` is called `t<n>` and always has the stack `C.m<n>`. There are as many locks.
pub fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    for n in 1..=4 {
        let method = catalog.add_method(Method { class: "C".into(), name: format!("m{n}"), file: String::new() });
        catalog.add_stack(Stack { frames: vec![Frame { method, line: 1 }], truncated: false });
        catalog.add_thread(Thread { java_id: n, name: format!("t{n}"), is_virtual: false });
        catalog.add_lock(Lock { serial: n, kind: LockKind::Monitor, class: "L".into(), name: String::new() });
    }
    catalog
}

pub fn begin(thread: u32, lock: u32, age: u64) -> WaitBegin {
    let (wait, stack) = (WaitId(thread), StackId(thread));
    WaitBegin { wait, lock: LockId(lock), thread: ThreadId(thread), stack, timed: false, age: Nanos(age) }
}

pub fn end(thread: u32, outcome: Outcome) -> WaitEnd {
    WaitEnd { wait: WaitId(thread), outcome }
}

pub fn hold(thread: u32, duration: u64) -> Hold {
    let (lock, thread, stack, duration, oldest) =
        (LockId(1), ThreadId(thread), StackId(thread), Nanos(duration), Nanos(0));
    Hold {
        lock,
        thread,
        stack,
        duration,
        at_least: false,
        shared: false,
        unfinished: false,
        sampling: Sampling::Exact,
        oldest,
        length: Nanos::ZERO,
    }
}

pub fn run(events: &[Event], observer: &mut dyn Observer) {
    run_with(Detail::Threads, &Filter::default(), events, observer);
}

/// The recording ends at 1000, or with its last event.
pub fn run_with(detail: Detail, filter: &Filter, events: &[Event], observer: &mut dyn Observer) {
    let (catalog, mut blame) = (catalog(), Blame::with(Source::Locks, detail, filter));
    let end = Item::End(events.iter().map(|event| event.time).fold(Nanos(1000), Nanos::max));
    for item in [Item::Start(Box::default())].into_iter().chain(events.iter().copied().map(Item::Event)).chain([end]) {
        blame.feed(&item, &catalog, observer);
    }
}

pub fn rows(aspects: &[Aspect], events: &[Event]) -> Vec<String> {
    filtered_rows(aspects, &Filter::default(), events)
}

pub fn filtered_rows(aspects: &[Aspect], filter: &Filter, events: &[Event]) -> Vec<String> {
    let mut table = Table::new(aspects);
    run_with(table.detail(), filter, events, &mut table);
    assert_eq!(table.rows().iter().map(|row| row.sums.time.0).sum::<u64>(), table.total().0);
    let rows = ranked(table.rows(), aspects, &catalog(), |sums| sums.time);
    rows.iter().map(|row| format!("{} {}", words(&row.key), row.sums.time.0)).collect()
}

pub fn words(key: &[Name]) -> String {
    key.iter().map(Name::as_ref).collect::<Vec<_>>().join(" ")
}
