//! `evtrace report` on a chain of three threads.

mod common;

use common::scene::*;
use common::{evtrace, report, rows};
use serde_json::json;

#[test]
fn the_root_aspects_name_the_third_thread() {
    let report = report("--by thread,root-owner,root-owner-method,root-owner-stack", &chain().bytes());
    let expected = [
        "front-1 back p.Back.flush p.Back.flush:30 300000000",
        "middle back p.Back.flush p.Back.flush:30 300000000",
        "front-1 middle p.Middle.update p.Middle.update:20 100000000",
    ];
    assert_eq!(rows(&report, "blocked_ns"), expected);
}

#[test]
fn the_list_of_chains_has_every_format() {
    let trace = chain().bytes();
    let expected = "\
Threads were blocked for 700 ms in 2 waits, during 1.00 s of tracing.
For 300 ms (42.9% of all blocked time), the owner was blocked itself.

1. 300 ms, 42.9% of all blocked time, in 1 wait: p50 300 ms, p99 300 ms, max 300 ms
   front   waits for p.Outer
             at p.Front.serve(A.java:10)
   middle  holds that, and waits for p.Inner
             at p.Middle.update(A.java:20)
   back    holds that, and is the root cause
             until p.Back.flush(A.java:30)
";
    assert_eq!(evtrace("report - --chains", &trace).stdout, expected);

    let json = report("--chains", &trace);
    assert_eq!(
        [&json["total_ns"], &json["chained_ns"], &json["rows"][0]["blocked_ns"]],
        [700_000_000, 300_000_000, 300_000_000]
    );
    assert_eq!(
        json["rows"][0]["chain"][2],
        json!({"thread_group": "back", "line": "p.Back.flush(A.java:30)", "waits_for": null})
    );

    let csv = evtrace("report - --chains --format csv", &trace).stdout;
    assert!(csv.contains("-> p.Inner -> back at p.Back.flush(A.java:30),300000000,1,"), "{csv}");
}

#[test]
fn a_deadlocked_thread_is_no_root_cause_and_lets_go_of_nothing() {
    let mut scene = Scene::lasting(1000);
    let (locks, threads) =
        ([1, 2].map(|it| scene.lock(it, "p.Account", "")), [("a", "p.Bank.pay"), ("b", "p.Bank.undo")]);
    for (own, other) in [(0, 1), (1, 0)] {
        scene.begin(locks[other], threads[own], 100);
        scene.hold(locks[own], threads[own], 100..1000).unfinished = true;
    }
    let text = evtrace("report - --chains", &scene.bytes()).stdout;
    assert!(text.contains("is in the deadlock") && !text.contains("until") && !text.contains("root cause"), "{text}");
}

#[test]
fn having_no_chains_is_said_in_words() {
    let trace = Scene::lasting(1000).block(FRONT, "p.Outer", MIDDLE, 100..500).bytes();
    assert!(evtrace("report - --chains", &trace).stdout.contains("There are no chains"));
}
