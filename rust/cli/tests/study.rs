//! Labels, operations, and means over made-up runs.

mod common;

use std::fs;

use common::scene::{BACK, FRONT, MIDDLE, Scene, chain};
use common::{Outcome, evtrace, report, rows};
use evtrace_format::{Body, Nanos, Operations};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A second in which `p.Lock` blocks for so many milliseconds.
fn run(labels: &str, millis: u64) -> Scene {
    let mut scene = Scene::lasting(1000).block(FRONT, "p.Lock", BACK, 0..millis);
    let labels = labels.split(',').filter_map(|label| label.split_once('='));
    scene.info.labels = labels.map(|(key, value)| (key.into(), value.into())).collect();
    scene.info.settings = "events=locks,precision=adaptive,memory=64m".into();
    scene
}

fn with_operations(mut scene: Scene, count: u64) -> Scene {
    scene.add(1000, Body::Operations(Operations { span: Nanos::millis(1000), count }));
    scene
}

/// The traces are `0.evt` and so on, each of a process of its own.
fn folder(scenes: impl IntoIterator<Item = Scene>) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (pid, mut scene) in (0..).zip(scenes) {
        scene.info.pid = pid;
        fs::write(folder.path().join(format!("{pid}.evt")), scene.bytes()).unwrap();
    }
    folder
}

fn study(folder: &TempDir, options: &str) -> Outcome {
    let path = folder.path().display();
    let outcome = evtrace(format!("study {path} --over x-threads {options}").trim_end(), b"");
    Outcome { stderr: outcome.stderr.replace(&format!("{path}/"), ""), ..outcome }
}

fn data(folder: &TempDir, options: &str) -> Value {
    serde_json::from_str(&study(folder, &format!("--format json {options}")).stdout).unwrap()
}

fn usual() -> TempDir {
    let rare = run("x-threads=8", 140).block(MIDDLE, "p.Rare", BACK, 200..230);
    folder([run("x-threads=32", 500), run("x-threads=8", 100), run("x-threads=8", 120), rare])
}

#[test]
fn each_value_has_the_mean_of_its_runs_and_students_interval() {
    // The deviations are 20 and 17.3205 ms. With three runs, the margin is 4.302653 / √3 times that.
    let row = |value, lock, runs, mean: u64, ends: [Option<u64>; 2]| json!({ "value": value, "key": [lock], "runs": runs, "mean_ns": mean, "low_ns": ends[0], "high_ns": ends[1] });
    let expected = json!([
        row("8", "p.Lock", 3, 120_000_000, [Some(70_317_246), Some(169_682_754)]),
        row("32", "p.Lock", 1, 500_000_000, [None; 2]),
        row("8", "p.Rare", 3, 10_000_000, [Some(0), Some(53_026_527)]),
        row("32", "p.Rare", 1, 0, [None; 2]),
    ]);
    let (folder, total) = (usual(), json!(130_000_000));
    assert_eq!((&data(&folder, "")["rows"], &data(&folder, "")["experiments"][0]["mean_ns"]), (&expected, &total));
    assert_eq!(
        study(&folder, "--format csv --top 1").stdout,
        "value,lock-name,runs,mean_ns,low_ns,high_ns\n8,p.Lock,3,120000000,70317246,169682754\n32,p.Lock,1,500000000,,\n"
    );
    let Outcome { stdout, stderr, .. } = study(&folder, "--by owner-line --lock p.Lock");
    assert!(stdout.contains("One run has no interval: repeat x-threads=32.") && stderr.is_empty(), "{stdout}{stderr}");
    assert!(stdout.contains("8     3  120 ms  70.3 ms to 170 ms  p.Back.flush(A.java:30)\n"), "{stdout}");
}

#[test]
fn the_plot_has_each_mean_and_interval_at_its_place() {
    let plot = study(&usual(), "--format svg").stdout;
    // 500 ms are 132 points, upwards from 140.
    for part in ["Blocked time per run (ms)", "M52.8 108.3L228.8 8.0", "M52.8 121.4m-2 0h4m-2 0V95.2", ">Rare<"] {
        assert!(plot.contains(part), "no {part} in {plot}");
    }
    let hostile = folder([run("x-threads=<a>&\0", 1).block(FRONT, "</svg>\u{ffff}", BACK, 5..6)]);
    let plot = study(&hostile, "--format svg").stdout;
    assert!(plot.contains("&lt;a&gt;&amp;\\u{0}") && plot.matches("</svg>").count() == 1, "{plot}");
    assert!(plot.contains("no intervals") && !plot.contains(['\0', '\u{ffff}']) && !plot.contains("NaN"), "{plot}");
}

#[test]
fn figures_can_be_per_second_or_per_operation() {
    let runs =
        folder([(100, 1000), (300, 1000), (400, 2000)].map(|it| with_operations(run("x-threads=2", it.0), it.1)));
    let mean = |options: &str| data(&runs, options)["rows"][0]["mean_ns"].as_f64().unwrap();
    assert_eq!(mean("--per operation"), 200_000.0);
    assert_eq!((mean("--per second --to 100ms"), mean("--per operation --to 100ms").round()), (1e9, 833_333.0));
    assert!(study(&usual(), "--per operation").stderr.contains("0.evt, 1.evt, 2.evt, 3.evt: no operations;"));

    let counted = with_operations(run("", 100), 4000).bytes();
    assert_eq!(report("--findings", &counted)["per_operation_ns"], 25_000.0);
    common::assert_says(&counted, &["That is 25.0 µs for each of the program's 4,000 operations."]);
    let one_of_two = [counted, run("", 100).bytes()[12..].to_vec()].concat();
    assert_eq!(report("--findings", &one_of_two)["per_operation_ns"], Value::Null);
}

#[test]
fn traces_that_do_not_belong_are_named_in_one_line() {
    let with = |settings: &str, labels| {
        let mut scene = run(labels, 10);
        scene.info.settings = settings.into();
        scene
    };
    let outcome = |odd: Scene| {
        let Outcome { status, stderr, .. } = study(&folder([run("x-threads=2", 10), run("x-threads=2", 20), odd]), "");
        (status, stderr.trim_start_matches("evtrace: ").to_owned())
    };
    assert_eq!(outcome(run("", 10)), (1, "2.evt: no label x-threads; record with x-threads=VALUE\n".into()));
    let exact = "2.evt (precision=exact), unlike 0.evt (precision=adaptive)\n";
    assert_eq!(
        outcome(with("events=locks,precision=exact", "x-threads=2")),
        (1, format!("runs of x-threads=2 were recorded differently, so they have no mean: {exact}"))
    );
    assert_eq!(
        outcome(with("events=locks,precision=exact", "x-threads=4")),
        (0, format!("warning: the experiments were recorded differently: {exact}"))
    );
    assert_eq!(outcome(with("events=alloc", "x-threads=4")), (1, "2.evt: recorded without events=locks\n".into()));
    assert_eq!(outcome(with("events=locks,precision=adaptive,memory=1g", "x-threads=2")), (0, String::new()));
    let mut cut_off = run("x-threads=2", 10);
    cut_off.info.last = false;
    assert!(outcome(cut_off).1.contains("2.evt: events are missing, so the means may be too low"));
}

#[test]
fn a_copy_is_no_further_run_but_a_further_recording_in_one_file_is() {
    let (runs, mut later) = (folder([run("x-threads=2", 10)]), run("x-threads=2", 30));
    later.info.pid = 7;
    let both = [fs::read(runs.path().join("0.evt")).unwrap(), later.bytes()[12..].to_vec()].concat();
    fs::write(runs.path().join("both.evt"), both).unwrap();
    assert_eq!(rows(&data(&runs, ""), "runs"), ["p.Lock 2"]);
    assert!(study(&runs, "").stderr.contains("left out, as the same recording: both.evt (as 0.evt)"));
}

#[test]
fn another_label_sets_runs_apart_or_is_said_to_be_mixed() {
    let runs = folder([("a", 10), ("a", 30), ("b", 100)].map(|it| run(&format!("x-threads=2,x-lib={}", it.0), it.1)));
    assert!(study(&runs, "").stderr.contains("runs that differ in x-lib are averaged"));
    assert_eq!(rows(&data(&runs, "--by X-Lib,lock-name"), "mean_ns"), ["b p.Lock 100000000", "a p.Lock 20000000"]);
    assert_eq!(rows(&data(&runs, "--label x-lib=a"), "mean_ns"), ["p.Lock 20000000"]);
}

#[test]
fn a_label_is_an_aspect_and_a_filter() {
    let scenes = [run("x-threads=2,x-lib=a", 1), run("x-threads=32,x-lib=a", 2), run("x-threads=2", 4), chain()];
    let all = scenes.iter().skip(1).fold(scenes[0].bytes(), |all, scene| [&all, &scene.bytes()[12..]].concat());
    let by_threads = |filters: &str| rows(&report(format!("--by x-threads {filters}").trim_end(), &all), "blocked_ns");
    assert_eq!(by_threads(""), ["[unknown] 700000000", "2 5000000", "32 2000000"]);
    assert_eq!(by_threads("--label x-threads=2"), ["2 5000000"]);
    assert_eq!(by_threads("--label x-threads=2 --label threads=32 --label x-lib=a"), ["32 2000000", "2 1000000"]);
    assert_eq!(report("--label x-lib=a", &all)["duration_ns"], 2_000_000_000);
    assert_eq!(evtrace("print - --label x-threads=32", &all).stdout.lines().count(), 3);
    assert!(evtrace("report - --label x-lib=b", &all).stderr.contains("--label x-lib=b matches no recording"));
    assert!(evtrace("info -", &all).stdout.contains("x-threads=32,x-lib=a"));
}

#[test]
fn a_lock_is_picked_by_its_whole_name_or_by_its_kind() {
    let trace = chain().bytes();
    let locks = |filter: &str| rows(&report(&format!("--by lock {filter}"), &trace), "blocked_ns");
    assert_eq!(locks("--kind monitor"), ["p.Outer#1 400000000", "p.Inner#11 300000000"]);
    assert_eq!(locks("--kind lock,vm"), [""; 0]);
    for name in ["p.Inner#11", "Inner#11", "p.Inner"] {
        assert_eq!(locks(&format!("--lock {name}")), ["p.Inner#11 300000000"]);
    }
    for name in ["p.Inner#1", "nner#11", "p"] {
        assert_eq!(locks(&format!("--lock {name}")), [""; 0]);
    }
    assert!(evtrace("report - --lock p.Inner#1", &trace).stderr.contains("is no lock in the trace"));
}

#[test]
fn diff_has_the_same_intervals_where_a_side_has_several_runs() {
    let [before, after, one] =
        [&[100, 120, 140][..], &[110, 130, 150], &[130]].map(|it| folder(it.iter().map(|&ms| run("", ms))));
    let diff = |after: &TempDir, format: &str| {
        evtrace(&format!("diff {} {} --format {format}", before.path().display(), after.path().display()), b"").stdout
    };
    let row = |after| serde_json::from_str::<Value>(&diff(after, "json")).unwrap()["rows"][0].clone();
    let ends = |row: Value, names: [&str; 3]| json!(names.map(|name| &row[name]));
    // The change has four degrees of freedom: its margin is 2.776445 times 20 ms times √(2/3).
    assert_eq!(
        ends(row(&after), ["before_low", "change_low", "change_high"]),
        json!([70_317_246, -35_339_159, 55_339_159])
    );
    assert_eq!(ends(row(&one), ["before_high", "after_low", "change_high"]), json!([169_682_754, null, null]));
    let table = diff(&after, "table");
    assert!(
        table.contains("between -35.3 ms and +55.3 ms, so it may be chance") && table.contains("+10.0 ms ± 45.3 ms")
    );
    assert!(diff(&one, "table").contains("One run has no interval"));
    assert!(diff(&one, "csv").ends_with(",10000000,70317246,169682754,,,,\n"));
}
