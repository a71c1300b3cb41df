//! Allocations, methods and compilations, from events that are made here.

mod common;

use common::words;
use evtrace_analysis::{Allocations, Aspect, Compilations, Methods, Row};
use evtrace_format::*;
use evtrace_text::ranked;

/// Method and text `n` is `C.m<n>`. Stack 1 is `m1`, and stack 2 is `m2`, called by `m1` through itself.
fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    for n in 1..=4 {
        catalog.add_method(Method { class: "C".into(), name: format!("m{n}"), file: String::new() });
    }
    for methods in [&[1][..], &[2, 1, 1]] {
        let frames = methods.iter().map(|&id| Frame { method: MethodId(id), line: 1 }).collect();
        catalog.add_stack(Stack { frames, truncated: false });
    }
    catalog
}

fn items(events: impl IntoIterator<Item = Event>) -> impl Iterator<Item = Item> {
    events.into_iter().map(Item::Event).chain([Item::End(Nanos(1000))])
}

fn allocation(stack: u32, size: u64, interval: u64, object: u32) -> Event {
    Allocation {
        thread: ThreadId(0),
        stack: StackId(stack),
        class: TextId(3),
        size,
        interval,
        in_tlab: true,
        object,
        cohort: 0,
    }
    .at(Nanos(1))
}

#[test]
fn a_sample_weighs_the_inverse_of_its_chance() {
    for (size, interval, bytes) in
        [(16, 0, 16), (16, 1 << 20, (1 << 20) + 8), (1000, 1000, 1582), (1 << 30, 1024, 1 << 30)]
    {
        let mut profile = Allocations::new(&[]);
        items([allocation(1, size, interval, 1)]).for_each(|item| profile.feed(&item, &catalog()));
        assert_eq!((profile.total().bytes, profile.total().samples), (bytes, 1));
    }
}

#[test]
fn bytes_are_live_collected_or_untracked_and_each_recording_has_its_own_numbers() {
    let gone = Collected { object: 1, ..Default::default() }.at(Nanos(2));
    let first = items([allocation(1, 10, 0, 1), allocation(2, 200, 0, 2), allocation(2, 3000, 0, 0), gone]);
    let second = items([allocation(0, 5, 0, 1), Collected { object: 2, ..Default::default() }.at(Nanos(2))]);
    let aspects = [Aspect::Method, Aspect::Class];
    let mut profile = Allocations::new(&aspects);
    first.chain(second).for_each(|item| profile.feed(&item, &catalog()));
    let rows = ranked(profile.rows(), &aspects, &catalog(), |sums| sums.bytes).into_iter();
    let rows = rows.map(|Row { key, sums }| (words(&key), sums.bytes, sums.live_bytes, sums.untracked_bytes));
    let expected = [("C.m2 m3", 3200, 200, 3000), ("C.m1 m3", 10, 0, 0), ("[unknown] m3", 5, 5, 0)];
    assert_eq!(rows.collect::<Vec<_>>(), expected.map(|(key, a, b, c)| (key.into(), a, b, c)));
}

#[test]
fn a_recursive_caller_counts_once_and_a_sample_without_a_stack_has_its_row() {
    let sample = |stack, count| {
        MethodSample { thread: ThreadId(0), stack: StackId(stack), count, interval: Nanos(10) }.at(Nanos(1))
    };
    let rows = |aspects: &[Aspect]| {
        let mut profile = Methods::new(aspects);
        items([sample(2, 5), sample(1, 1), sample(0, 2), sample(2, 1)])
            .for_each(|item| profile.feed(&item, &catalog()));
        assert_eq!((profile.total().samples, profile.total().time), (9, Nanos(90)));
        let rows = ranked(profile.rows(&catalog()), aspects, &catalog(), |sums| sums.own.samples);
        rows.iter()
            .map(|row| format!("{} {} {}", words(&row.key), row.sums.own.samples, row.sums.total.samples))
            .collect::<Vec<_>>()
    };
    assert_eq!(rows(&[Aspect::Method]), ["C.m2 6 6", "[unknown] 2 2", "C.m1 1 7"]);
    assert_eq!(rows(&[Aspect::Stack]), ["C.m1:1;C.m1:1;C.m2:1 6 6", "[unknown] 2 2", "C.m1:1 1 1"]);
}

#[test]
fn phases_have_only_their_own_time_and_one_without_a_compilation_still_counts() {
    let phase = |compilation, name, level, start: u64, end: u64| {
        CompilerPhase { compilation, phase: TextId(name), level, duration: Nanos(end - start) }.at(Nanos(end))
    };
    let (compiler, method, failure) = (TextId(4), MethodId(1), TextId(0));
    let end = Compilation {
        compilation: 7,
        compiler,
        tier: 4,
        method,
        osr: false,
        duration: Nanos(100),
        succeeded: false,
        failure,
    };
    let call = Inlining {
        compilation: 7,
        caller: method,
        bci: 3,
        callee: MethodId(2),
        inlined: false,
        reason: TextId(3),
        line: 9,
    };
    let events = [
        phase(7, 2, 1, 10, 20),
        phase(8, 3, 0, 20, 23),
        call.at(Nanos(25)),
        phase(7, 2, 1, 30, 55),
        phase(7, 1, 0, 5, 90),
        end.at(Nanos(100)),
    ];
    let aspects = [Aspect::Compiler, Aspect::Phase];
    let mut profile = Compilations::new(&aspects);
    items(events).for_each(|item| profile.feed(&item, &catalog()));
    let rows = ranked(profile.rows(), &aspects, &catalog(), |sums| sums.time)
        .into_iter()
        .map(|Row { key, sums: row }| format!("{} {} {} {}", words(&key), row.time.0, row.count, row.failed));
    assert_eq!(rows.collect::<Vec<_>>(), ["m4 m1 50 1 1", "m4 m2 35 1 1", "m4 [other] 15 1 1", "[unknown] m3 3 1 0"]);
    let calls: Vec<_> = profile.decisions().map(|(it, count)| (it.compiler, it.callee, it.reason, count)).collect();
    assert_eq!(calls, [(compiler, call.callee, call.reason, 1)]);
}
