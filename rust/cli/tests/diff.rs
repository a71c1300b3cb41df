//! `evtrace diff`.

mod common;

use common::scene::*;
use common::{Outcome, evtrace, rows};
use evtrace_format::{Body, Loss, Nanos};
use serde_json::Value;

/// Per second, 100 ms behind the middle and 50 behind the back.
fn before() -> Scene {
    Scene::lasting(2000)
        .block(FRONT, "p.L", MIDDLE, 0..200)
        .block(FRONT, "p.L", BACK, 300..400)
        .allocate(FRONT, "X", 2048, 1)
}

/// Per second, 180 ms behind the middle. Every id and line has changed.
fn after() -> Scene {
    let (front, middle) = (("front-1", "p.Front", "serve", 11), ("middle", "p.Middle", "update", 25));
    Scene::lasting(500).allocate(front, "X", 2048, 1).block(front, "p.L", middle, 10..100)
}

fn diff(before: &Scene, after: &Scene, args: &str) -> Outcome {
    let after = after.file();
    evtrace(format!("diff - {} {args}", after.display()).trim_end(), &before.bytes())
}

fn json(args: &str) -> Value {
    serde_json::from_str(&diff(&before(), &after(), &format!("--format json {args}")).stdout).unwrap()
}

#[test]
fn the_table_says_what_grew_and_shrank_per_second() {
    let expected = "\
Blocked time went from 150 ms to 180 ms per second (+20.0%).
All figures are per second of tracing: 2.00 s before, and 500 ms after.

Grew
  Change          Before   After  lock-class  method         owner-method
+80.0 ms  +80.0%  100 ms  180 ms  p.L         p.Front.serve  p.Middle.update

Shrank
  Change         Before  After  lock-class  method         owner-method
-50.0 ms  gone  50.0 ms   0 ns  p.L         p.Front.serve  p.Back.flush
";
    assert_eq!(diff(&before(), &after(), "").stdout, expected);
}

#[test]
fn rows_match_without_their_lines_and_ids() {
    let expected =
        ["p.L p.Front.serve(A.java) p.Middle.update 80000000", "p.L p.Front.serve(A.java) p.Back.flush -50000000"];
    assert_eq!(rows(&json("--by lock,line,owner-stack"), "change_per_second"), expected);
    assert_eq!(rows(&json("--event alloc --by class"), "change_per_second"), ["X 3072"]);
    assert_eq!(rows(&json("--event methods"), "after_per_second"), ["p.Front.serve 4096"]);
    let csv = diff(&before(), &after(), "--by owner --format csv --frame Back").stdout;
    assert_eq!(csv, "owner,before_per_second,after_per_second,change_per_second\nback,50000000,0,-50000000\n");
}

#[test]
fn each_side_may_have_many_traces() {
    let (before, after) = (before().file(), after().file());
    let args = format!("diff {0} {1} --after {1} {1} --format json", before.display(), after.display());
    let json: Value = serde_json::from_str(&evtrace(&args, b"").stdout).unwrap();
    assert_eq!([&json["before_per_second"], &json["after_per_second"]], [156_000_000, 180_000_000]);
}

#[test]
fn the_gate_fails_only_above_all_its_limits() {
    for (limits, status) in [
        ("19%", 3),
        ("20%", 0),
        ("19", 3),
        ("29ms", 3),
        ("30ms/s", 0),
        ("19% --fail-above 30ms", 0),
        ("2KiB --event alloc", 3),
    ] {
        assert_eq!(diff(&before(), &after(), &format!("--fail-above {limits}")).status, status, "{limits}");
    }
    let failed = diff(&before(), &after(), "--fail-above 10% --format json");
    assert!(
        failed.stdout.contains("\"failed\":true")
            && failed.stderr.contains("(+20.0%), which is above the limit of 10%")
    );
    assert_eq!(diff(&after(), &before(), "--fail-above 0%").status, 0);
    assert_eq!(diff(&Scene::lasting(10), &after(), "--fail-above 1000%").status, 3);
    assert_eq!(diff(&Scene::lasting(10), &Scene::lasting(10), "--fail-above 0%").status, 0);
}

#[test]
fn the_gate_does_not_pass_for_lack_of_data() {
    let mut without_locks = Scene::lasting(1000);
    without_locks.info.settings = "events=alloc".into();
    for (after, args, hint) in
        [(without_locks, "", "no recorded events=locks"), (after(), " --from 1s", "no recorded time")]
    {
        let outcome = diff(&before(), &after, &format!("--fail-above 10%{args}"));
        assert!(outcome.status == 1 && outcome.stderr.contains(hint), "{}", outcome.stderr);
    }
    let mut cut = after();
    cut.info.last = false;
    assert!(diff(&before(), &cut, "").stdout.contains("After, a trace is cut off"));
}

#[test]
fn wrong_usage_exits_2() {
    for (args, hint) in [
        ("diff a", "give two traces"),
        ("diff a b c", "give two traces"),
        ("diff a b --fail-above much", "give a share"),
        ("diff a b --fail-above 1MiB", "a percentage or a time"),
        ("diff a b --by class", "has no aspect class"),
    ] {
        let outcome = evtrace(args, b"");
        assert!(outcome.status == 2 && outcome.stderr.contains(hint), "{args}: {}", outcome.stderr);
    }
}

#[test]
fn a_process_is_compared_by_its_program() {
    assert_eq!(rows(&json("--by process"), "change_per_second"), ["App 30000000"]);
}

/// A second with so many milliseconds on each of two named locks of one class.
fn named(orders: u64, stock: u64) -> Scene {
    let mut scene = Scene::lasting(1000);
    for (serial, name, millis) in [(1, "p.Shop.ORDERS", 0..orders), (2, "p.Shop.STOCK", 500..500 + stock)] {
        let lock = scene.lock(serial, "java.lang.Object", name);
        scene.duel(lock, ("client", "p.Shop.buy"), ("admin", "p.Shop.fill"), millis);
    }
    scene
}

#[test]
fn the_gate_judges_each_lock_name_against_the_total_before() {
    let moved = diff(&named(399, 1), &named(100, 101), "--fail-above 20%");
    let message =
        "on p.Shop.STOCK went from 1.00 ms to 101 ms per second (+10000.0%), which is above the limit of 20% of";
    assert!(moved.status == 3 && moved.stderr.contains(message), "{}", moved.stderr);
    for limits in ["25%", "20% --fail-above 100ms"] {
        assert_eq!(diff(&named(399, 1), &named(100, 101), &format!("--fail-above {limits}")).status, 0, "{limits}");
    }
}

#[test]
fn a_trace_from_before_locks_had_names_is_judged_by_class() {
    let mut old = Scene::lasting(1000).block(FRONT, "java.lang.Object", BACK, 0..400).bytes();
    let after = named(200, 200).file();
    let status = |old: &[u8]| evtrace(&format!("diff - {} --fail-above 20%", after.display()), old).status;
    assert_eq!(status(&old), 3);
    old[10] = 1;
    assert_eq!(status(&old), 0);
}

#[test]
fn a_loss_that_could_change_the_verdict_is_status_1() {
    let lossy = |mut scene: Scene, millis: u64, count: u32| {
        scene.add(700, Body::Loss(Loss { span: Nanos::millis(millis), count }));
        scene
    };
    for (before, after, status) in [
        (named(100, 100), lossy(named(100, 100), 1, 5000), 1),
        (named(100, 100), lossy(named(100, 100), 300, 0), 1),
        (named(100, 100), lossy(named(100, 100), 10, 0), 0),
        (named(100, 100), lossy(Scene::lasting(1000), 1, 1), 1),
        (named(100, 100), lossy(named(150, 100), 300, 5000), 3),
        (lossy(named(100, 100), 300, 0), named(150, 100), 1),
        (lossy(named(100, 100), 300, 0), named(400, 100), 3),
        (lossy(named(100, 100), 300, 5000), named(100, 100), 0),
    ] {
        let outcome = diff(&before, &after, "--fail-above 20%");
        assert_eq!((outcome.status, outcome.stderr.contains("change the verdict")), (status, status == 1));
    }
}
