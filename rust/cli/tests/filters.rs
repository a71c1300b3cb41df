//! Filters, and many traces, on every command.

mod common;

use common::scene::*;
use common::{evtrace, report, rows};
use evtrace_format::*;
use serde_json::Value;

fn blocked_millis(filters: &str) -> u64 {
    report(filters, &chain().bytes())["total_ns"].as_u64().unwrap() / 1_000_000
}

fn printed(args: &str) -> Vec<Value> {
    let text = evtrace(&format!("print - --format jsonl {args}"), &chain().bytes()).stdout;
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_filter_keeps_its_part_of_the_blocked_time() {
    for (filters, millis) in [
        ("--from 0.2", 550),
        ("--to 200ms", 150),
        ("--from 1970-01-02T00:00:00.2Z --to 1970-01-02T01:00:00.3+01:00", 200),
        ("--thread front", 400),
        ("--thread front --thread ^mid*e$", 700),
        ("--owner back", 300),
        ("--lock-class Inner", 300),
        ("--frame Front.serve", 400),
        ("--frame A.java:30", 300),
        ("--frame Middle.update:20", 700),
        ("--frame Middle --lock-class Outer --to 0.3s", 200),
        ("--thread front --lock-class Inner", 0),
    ] {
        assert_eq!(blocked_millis(filters), millis, "{filters}");
    }
}

#[test]
fn a_frame_in_an_owners_stack_keeps_only_that_owners_share() {
    let mut scene = Scene::lasting(1000).block(FRONT, "p.Outer", MIDDLE, 100..500);
    let (thread, stack) = scene.actor(BACK);
    let hold = scene.last_hold();
    hold.duration = Nanos::millis(100);
    let earlier = Hold { thread, stack, duration: Nanos::millis(250), ..*hold };
    scene.add(350, Body::Hold(earlier));
    assert_eq!(rows(&report("--by owner --frame Back", &scene.bytes()), "blocked_ns"), ["back 250000000"]);
}

#[test]
fn a_report_says_that_it_is_filtered() {
    let json = report("--from 0.2s --to 5s --thread front", &chain().bytes());
    assert!(json["duration_ns"] == 800_000_000 && json["filters"] == "--from 0.2s --to 5s --thread front", "{json}");
    let text = evtrace("report - --from 0.9s", &chain().bytes()).stdout;
    assert_eq!(text, "The trace has no such waits.\nThis counts only what passes --from 0.9s.\n");
}

#[test]
fn a_filter_that_matches_nothing_gets_the_nearest_name() {
    for (args, hint) in [
        ("report - --thread fornt", "--thread fornt matches no thread in the trace; did you mean front-1?\n"),
        ("print - --lock-class inner", "--lock-class inner matches no lock in the trace; did you mean p.Inner?\n"),
        ("info - --frame Back.flsuh", "matches no frame in the trace; did you mean p.Back.flush?\n"),
        ("report - --owner zzz", "--owner zzz matches no thread in the trace\n"),
        ("report - --from 1h", "nothing was recorded in that time range"),
    ] {
        let outcome = evtrace(args, &chain().bytes());
        assert!(outcome.status == 0 && outcome.stderr.contains(hint), "{args}: {}", outcome.stderr);
    }
    assert_eq!(evtrace("report - --frame A.java:30 --thread front", &chain().bytes()).stderr, "");
}

#[test]
fn profiles_are_filtered_and_know_what_was_collected_later() {
    let mut scene =
        Scene::lasting(1000).allocate(FRONT, "X", 8, 100).allocate(FRONT, "Y", 16, 200).allocate(BACK, "X", 32, 600);
    scene.add(900, Body::Collected(Collected { object: 100, ..Default::default() }));
    let trace = scene.bytes();
    assert_eq!(rows(&report("--event alloc --by class --to 0.5s", &trace), "live_bytes"), ["Y 16", "X 0"]);
    assert_eq!(rows(&report("--event alloc --by class --thread back", &trace), "bytes"), ["X 32"]);
    assert_eq!(rows(&report("--event methods --frame Front", &trace), "samples"), ["p.Front.serve 2"]);
}

#[test]
fn a_compilation_passes_with_all_its_phases_or_none() {
    let mut scene = Scene::lasting(1000);
    let (text, duration) = (TextId(scene.define(Definition::text("parse".into()))), Nanos(5));
    for (compilation, name) in [(1, "f"), (2, "g")] {
        let (method, time) = (scene.method("A", name), 100 * u64::from(compilation));
        scene.add(
            time - 50,
            Body::CompilerPhase(CompilerPhase { compilation, phase: text, level: 0, duration: Nanos(2) }),
        );
        let end = Compilation {
            compilation,
            compiler: text,
            tier: 4,
            method,
            osr: false,
            duration,
            succeeded: true,
            failure: text,
        };
        scene.add(time, Body::Compilation(end));
    }
    for filters in ["--from 170ms", "--frame A.g"] {
        let report = report(&format!("--event compiler --by method,phase {filters}"), &scene.bytes());
        assert_eq!(rows(&report, "time_ns"), ["A.g [other] 3", "A.g parse 2"], "{filters}");
    }
}

#[test]
fn print_and_info_keep_a_wait_together() {
    let types =
        |args: &str| printed(args).iter().map(|event| event["type"].as_str().unwrap().into()).collect::<Vec<String>>();
    assert_eq!(types("--thread front"), ["wait-begin", "wait-end"]);
    assert_eq!(types("--lock-class Inner --from 0.2s"), ["hold", "wait-end"]);
    assert_eq!(types("--owner back"), ["hold"]);
    assert!(evtrace("info - --frame Front", &chain().bytes()).stdout.contains(" 2 pass --frame Front\n"));
}

#[test]
fn processes_with_one_pid_stay_apart() {
    let file = Scene::lasting(500).block(FRONT, "p.Outer", MIDDLE, 100..101).allocate(FRONT, "X", 8, 100).file();
    let (path, trace) = (file.display(), chain().allocate(FRONT, "X", 8, 100).allocate(FRONT, "X", 8, 101).bytes());
    let (first, second) = ("App (pid 1, standard input)", format!("App (pid 1, {path})"));
    for (event, figure, large, small) in
        [("locks", "blocked_ns", 700_000_000, 1_000_000), ("alloc", "bytes", 16, 8), ("methods", "samples", 2, 1)]
    {
        let report = report(&format!("{path} --event {event} --by process"), &trace);
        assert_eq!(rows(&report, figure), [format!("{first} {large}"), format!("{second} {small}")]);
    }
    let events = printed(&path.to_string());
    assert!(
        events[0]["process"] == first
            && events.last().unwrap()["process"] == second
            && printed("--to 1s")[0]["process"].is_null()
    );
    assert_eq!(evtrace(&format!("info - {path}"), &trace).stdout.matches("Trace  ").count(), 2);
}

#[test]
fn filters_that_cannot_work_are_refused() {
    for (args, hint) in [
        ("report - --from soon", "give a time"),
        ("print - --from 2s --to 1s", "--from must be before --to"),
        ("report - --event alloc --lock-class X", "--lock-class does not apply to --event alloc"),
        ("report - --event waits --by root-owner", "--event waits has no aspect root-owner"),
        ("report - --event waits --chains", "--chains needs --event locks"),
    ] {
        let outcome = evtrace(args, b"");
        assert!(outcome.status == 2 && outcome.stderr.contains(hint), "{args}: {}", outcome.stderr);
    }
}
