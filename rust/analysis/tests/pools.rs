//! What only a pool's events have.

mod common;

use common::*;
use evtrace_analysis::{Aspect, Blame, Detail, Filter, Source, Table};
use evtrace_format::*;
use evtrace_text::ranked;

fn loan(thread: u32, duration: u64) -> Hold {
    Hold { shared: true, oldest: Nanos(1000), ..hold(thread, duration) }
}

#[test]
fn the_making_of_an_item_has_all_the_blame_while_it_lasts() {
    let mut catalog = catalog();
    let method = catalog.add_method(Method::creating());
    let stack = catalog.add_stack(Stack { frames: vec![Frame { method, line: 0 }], truncated: false });
    let events = [
        begin(1, 1, 0).at(Nanos(0)),
        Hold { stack, ..loan(4, 60) }.at(Nanos(80)),
        end(1, Outcome::AcquiredShared).at(Nanos(100)),
        loan(2, 200).at(Nanos(200)),
        loan(3, 200).at(Nanos(200)),
    ];
    let (aspects, mut blame) = ([Aspect::OwnerMethod], Blame::with(Source::Locks, Detail::Stacks, &Filter::default()));
    let mut table = Table::new(&aspects);
    for item in [Item::Start(Box::default())].into_iter().chain(events.map(Item::Event)).chain([Item::End(Nanos(200))])
    {
        blame.feed(&item, &catalog, &mut table);
    }
    let rows = ranked(table.rows(), &aspects, &catalog, |sums| sums.time);
    let rows = Vec::from_iter(rows.iter().map(|row| format!("{} {}", words(&row.key), row.sums.time.0)));
    assert_eq!(rows, ["[creating] 60", "C.m2 20", "C.m3 20"]);
}

#[test]
fn a_sampled_wait_counts_as_the_many_short_ones_that_fill_it() {
    let events = [
        begin(1, 1, 0).at(Nanos(0)),
        WaitLength { wait: WaitId(1), length: Nanos(4) }.at(Nanos(100)),
        end(1, Outcome::AcquiredShared).at(Nanos(100)),
        loan(2, 100).at(Nanos(100)),
    ];
    let mut table = Table::new(&[Aspect::OwnerMethod]);
    run(&events, &mut table);
    let sums = table.rows()[0].sums;
    assert_eq!((sums.time, sums.waits.count, sums.waits.max), (Nanos(100), 25, Nanos(4)));
}
