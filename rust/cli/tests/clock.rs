//! Times of day, after the machine's clock was set.

mod common;

use common::scene::*;
use common::{evtrace, report};
use serde_json::Value;

const HOUR: i64 = 3_600_000_000_000;

/// Ten seconds from midnight, with 100 ms of blocking after one, and 200 ms after seven. After five, the clock is set.
fn clock_set_by(step: i64) -> Vec<u8> {
    let mut later = Scene::lasting(10_000).block(FRONT, "p.L", BACK, 7000..7200);
    (later.info.wall_offset, later.info.clock_moved) = (later.info.wall_offset + step, step);
    Scene::lasting(5000).block(FRONT, "p.L", BACK, 1000..1100).followed_by(later)
}

fn lines(args: &str, trace: &[u8], field: &str) -> Vec<String> {
    let field = |line: &str| serde_json::from_str::<Value>(line).unwrap()[field].as_str().unwrap().into();
    evtrace(args, trace).stdout.lines().map(field).collect()
}

#[test]
fn shown_and_exported_times_follow_the_clock() {
    let trace = clock_set_by(-HOUR);
    let printed = lines("print - --format jsonl", &trace, "time");
    for times in [vec![printed[0].clone(), printed[3].clone()], lines("export - --format jsonl -o -", &trace, "time")] {
        assert!(
            times[0].starts_with("1970-01-02T00:00:01") && times[1].starts_with("1970-01-01T23:00:07"),
            "{times:?}"
        );
    }
    assert!(evtrace("print -", &trace).stdout.contains("1970-01-01T23:00:07.000000000Z wait-begin"));
}

#[test]
fn dates_pick_what_the_clock_showed_then() {
    for (step, range, millis, duration) in [
        (HOUR, "--from 1970-01-02T01:00:07.1Z", 100, 2900),
        (HOUR, "--to 1970-01-02T00:30:00Z", 100, 5000),
        (HOUR, "--from 1970-01-02T00:00:06Z --to 1970-01-02T00:00:08Z", 0, 0),
        (-HOUR, "--from 1970-01-01T23:00:06Z --to 1970-01-01T23:00:08Z", 200, 2000),
        (-6_000_000_000, "--from 1970-01-02T00:00:00.5Z --to 1970-01-02T00:00:02Z", 300, 3000),
        (-HOUR, "--from 6s", 200, 4000),
    ] {
        let (trace, ms) = (clock_set_by(step), 1_000_000_u64);
        let json = report(range, &trace);
        assert_eq!([&json["total_ns"], &json["duration_ns"]], [millis * ms, duration * ms], "{range}");
        assert_eq!(evtrace(&format!("print - {range}"), &trace).stdout.is_empty(), millis == 0, "{range}");
    }
}

#[test]
fn a_recording_keeps_its_name_when_its_first_chunks_are_gone() {
    let (whole, mut tail) = (clock_set_by(HOUR), Scene::lasting(10_000).block(FRONT, "p.L", BACK, 7000..7200));
    (tail.info.wall_offset, tail.info.clock_moved) = (tail.info.wall_offset + HOUR, HOUR);
    let [first, second] = [whole, tail.bytes()].map(|trace| lines("export - --format jsonl -o -", &trace, "recording"));
    assert_eq!(first[0], second[0]);
}

#[test]
fn perfettos_timeline_goes_on_evenly_and_marks_the_setting() {
    let timeline = |step: i64| {
        let file = tempfile::NamedTempFile::new().unwrap();
        evtrace(&format!("export - --format perfetto -o {}", file.path().display()), &clock_set_by(step));
        std::fs::read(file.path()).unwrap()
    };
    let (set, even) = (timeline(-HOUR), timeline(0));
    let has = |bytes: &[u8], part: &[u8]| bytes.windows(part.len()).any(|each| each == part);
    let time: u64 = 86_407_000_000_000;
    let varint = Vec::from_iter((0..7).map(|digit| (time >> (7 * digit)) as u8 & 0x7f | u8::from(digit < 6) << 7));
    assert!(has(&set, &varint) && has(&even, &varint));
    assert!(has(&set, b"1970-01-01T23:00:05") && !has(&even, b"the clock was set"));
}
