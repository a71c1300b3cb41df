//! The holds as data, and what is estimated of them.

mod common;

use common::scene::{BACK, FRONT, MIDDLE, Scene, chain};
use common::{assert_says, evtrace, report, rows};
use evtrace_format::{Body, Hold, Nanos, Sampling, ShortHolds, Walked};
use serde_json::json;

#[test]
fn the_figures_of_the_text_are_in_json_and_csv() {
    let trace = chain().block(FRONT, "p.Outer", MIDDLE, 600..700).bytes();
    assert_says(&trace, &["   2 holds with waiters: p50 100 ms, p99 400 ms, max 400 ms\n"]);
    let finding = &report("--findings", &trace)["findings"][0];
    let (short, long) = (100_000_000, 400_000_000);
    let holds =
        json!({ "count": 2, "p50_ns": short, "p99_ns": long, "max_ns": long, "estimated": 0, "begun_unseen": 0 });
    let line = &finding["holding_code"]["rows"][0];
    assert_eq!(
        (&finding["holds"], &line["name"], &line["count"]),
        (&holds, &json!("p.Middle.update(A.java:20)"), &json!(2))
    );
    let lengths = format!("2,{short},{long},{long}");
    assert!(
        evtrace("report - --findings --format csv", &trace).stdout.contains(&format!(",{lengths},{lengths},0,0\n"))
    );
    assert_eq!(
        evtrace("report - --holds --lock p.Outer --format csv", &trace).stdout,
        format!(
            "lock-name,owner-line,held_ns,count,estimated,begun_unseen,p50_ns,p99_ns,max_ns\n\
            p.Outer,p.Middle.update(A.java:20),500000000,2,0,0,{short},{long},{long}\n"
        )
    );
    assert_eq!(rows(&report("--holds --by owner", &trace), "count"), ["middle 2", "back 1"]);
    assert_eq!(
        [" --by method", " --thread front"].map(|it| evtrace(&format!("report - --holds{it}"), &trace).status),
        [2; 2]
    );
}

/// Two sites take turns, with holds of 1 and 4 µs. So one sample in five is of the first.
#[test]
fn skipped_holds_are_marked_and_counted_for_the_sites_that_had_them() {
    let mut scene = Scene::lasting(1000).block(FRONT, "p.Hot", BACK, 0..900);
    let lock = scene.last_hold().lock;
    scene.last_hold().duration = Nanos::millis(1);
    for number in 1..=500 {
        let (actor, micros) = if number % 5 == 0 { (FRONT, 1) } else { (MIDDLE, 4) };
        let ((thread, stack), duration, span) = (scene.actor(actor), Nanos::micros(micros), Nanos::micros(500));
        scene.add(
            number,
            Body::Hold(Hold { lock, thread, stack, duration, sampling: Sampling::Sample, ..Hold::default() }),
        );
        scene.events.push(
            ShortHolds { lock, age: span, span, held: span, count: 200 }
                .at(scene.info.start + Nanos::millis(number) + span),
        );
    }
    let (trace, by) = (scene.bytes(), "--holds --by owner-method");
    let figures = |figure: &str| rows(&report(by, &trace), figure);
    assert_eq!(figures("estimated"), ["p.Middle.update 50000", "p.Front.serve 50000", "p.Back.flush 0"]);
    assert_eq!(figures("p50_ns"), ["p.Middle.update 4000", "p.Front.serve 1000", "p.Back.flush 1000000"]);
    assert_says(&trace, &["About 100,501 holds with waiters", "estimated from samples", "~50,400"]);
}

#[test]
fn the_report_says_when_exact_precision_has_disturbed_the_program() {
    let warnings = |millis: u64| {
        let mut scene = chain();
        scene.add(800, Body::Walked(Walked { span: Nanos::millis(800), walking: Nanos::millis(millis) }));
        report("--findings", &scene.bytes())["warnings"].to_string()
    };
    assert!(warnings(100).contains("precision=exact disturbed the program: owners spent 100 ms of 800 ms"));
    assert_eq!(warnings(10), "[]");
}
