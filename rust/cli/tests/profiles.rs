//! What the profiles cannot know is kept apart, in every form.

mod common;

use common::scene::{FRONT, Scene};
use common::{evtrace, report};
use evtrace_format::{Body, Collected, Inlining, Nanos, Survived};
use serde_json::{Value, json};

const FIGURES: [&str; 4] = ["live_bytes", "survivor_bytes", "recent_bytes", "untracked_bytes"];

fn figures(object: &Value) -> Value {
    FIGURES.iter().map(|&name| object[name].clone()).collect()
}

/// Objects of 1, 20, 300 and 4,000 bytes, of which the second is collected between the last two.
fn objects() -> Scene {
    let objects = [(1, 100), (20, 200), (300, 300), (4000, 500)];
    let mut scene =
        objects.iter().fold(Scene::lasting(1000), |scene, &(size, at)| scene.allocate(FRONT, "X", size, at));
    scene.add(400, Body::Collected(Collected { object: 200, ..Default::default() }));
    scene
}

#[test]
fn only_a_collection_of_the_whole_heap_makes_an_object_live() {
    let mut scene = objects();
    for event in &mut scene.events {
        if let Body::Allocation(sample) = &mut event.body {
            sample.cohort = sample.object / 200 + 1;
        }
    }
    scene.add(150, Body::Survived(Survived { cohort: 1, whole_heap_cohort: 1 }));
    scene.add(400, Body::Survived(Survived { cohort: 2, whole_heap_cohort: 1 }));
    let trace = scene.bytes();

    let all = report("--event alloc --by class", &trace);
    assert_eq!([figures(&all), figures(&all["rows"][0])], [(); 2].map(|()| json!([1, 300, 4000, 0])));
    assert_eq!(figures(&report("--event alloc --by class --to 350ms --thread front", &trace)), json!([1, 300, 0, 0]));
    let csv = evtrace("report - --event alloc --by class --format csv", &trace).stdout;
    assert!(
        csv.ends_with("age_max_ns\nX,4321,4,4,1,0,300,4000,1,200000000,200000000,200000000,700000000,900000000\n"),
        "{csv}"
    );
    let text = evtrace("report - --event alloc", &trace).stdout;
    assert!(["Of that, 1 B ", "Survivors: 300 B ", "Recent: 3.91 KiB "].iter().all(|it| text.contains(it)), "{text}");
    assert!(!text.contains("does not tell"), "{text}");

    let lines = evtrace("export - --format jsonl --event alloc -o -", &trace).stdout;
    let rows: Vec<_> = lines.lines().map(|line| figures(&serde_json::from_str(line).unwrap())).collect();
    assert_eq!(json!(rows), json!([[0, 0, 0, 0], [1, 0, 0, 0], [0, 300, 0, 0], [0, 0, 4000, 0]]));
}

#[test]
fn in_an_older_trace_the_last_death_marks_the_last_collection() {
    let trace = objects().bytes();
    assert_eq!(figures(&report("--event alloc --by class", &trace)), json!([301, 0, 4000, 0]));
    assert!(evtrace("report - --event alloc", &trace).stdout.contains("does not tell young collections"));
}

#[test]
fn samples_that_miss_loops_are_called_biased() {
    for biased in [false, true] {
        let mut scene = objects();
        scene.info.unpolled_loops = biased;
        assert_eq!(report("--event methods", &scene.bytes())["biased"], biased);
        assert_eq!(evtrace("report - --event methods", &scene.bytes()).stdout.contains("are biased"), biased);
    }
}

#[test]
fn a_lifetime_ends_with_the_collection_and_not_when_that_is_noticed() {
    let mut scene = [100, 200, 300].iter().fold(Scene::lasting(1000), |scene, &at| scene.allocate(FRONT, "X", 8, at));
    scene.add(350, Body::Collected(Collected { object: 300, age: Nanos::ZERO }));
    for object in [100, 200] {
        scene.add(1000, Body::Collected(Collected { object, age: Nanos::millis(400) }));
    }
    let row = &report("--event alloc", &scene.bytes())["rows"][0];
    let figures = ["collected_objects", "lifetime_p50_ns", "lifetime_max_ns", "age_max_ns"].map(|name| &row[name]);
    assert_eq!(json!(figures), json!([3, 400_000_000, 500_000_000, 0]));
}

#[test]
fn a_decision_has_its_line() {
    let mut scene = Scene::lasting(1000);
    let [caller, callee] = ["sum", "twice"].map(|name| scene.method("p.A", name));
    scene.add(1, Body::Inlining(Inlining { caller, bci: 11, line: 42, callee, inlined: true, ..Default::default() }));
    let trace = scene.bytes();
    assert_eq!(report("--event compiler --inlining sum", &trace)["rows"][0]["key"][6], "42");
    assert!(
        evtrace("report - --event compiler --inlining sum", &trace).stdout.contains("p.A.sum  42    11   p.A.twice")
    );
}
