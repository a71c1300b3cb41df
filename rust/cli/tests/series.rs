//! Folders of traces, and series within them.

mod common;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use common::scene::Scene;
use common::{evtrace, rows};
use evtrace_format::series::{PartName, SeriesId};
use evtrace_format::*;
use serde_json::Value;
use tempfile::TempDir;

const MINUTE: u64 = 60_000;

/// Four files of a minute from 1970-01-02T00:00:00Z on. One wait lasts from 0:50 to 2:10, and another from 3:10 to 3:11.
fn write_series(folder: &Path, random: u32) -> Vec<PathBuf> {
    let write = |minute: u64| {
        let (start, end) = (minute * MINUTE, (minute + 1) * MINUTE);
        let mut scene = Scene::lasting(end);
        scene.info.start += Nanos::millis(start);
        (scene.info.sequence, scene.info.continued) = (minute, minute < 3);
        let (lock, waiter, owner) = (scene.lock(1, "p.L", ""), ("waiter", "p.A.ask"), ("owner", "p.B.hold"));
        let (thread, stack) = scene.who(waiter);
        let (wait, since) = (WaitId(1), 50_000);
        if minute < 3 {
            let age = Nanos::millis(start.saturating_sub(since));
            scene.add(start.max(since), Body::WaitBegin(WaitBegin { wait, lock, thread, stack, timed: false, age }));
        }
        if minute == 2 {
            scene.hold(lock, owner, since..130_000);
            scene.add(130_000, Body::WaitEnd(WaitEnd { wait, outcome: Outcome::Acquired }));
        } else if minute == 3 {
            scene.duel(lock, waiter, owner, 190_000..191_000);
        }
        let name = PartName { series: SeriesId { pid: 1, random }, offset_ms: start, start_ms: 86_400_000 + start };
        let path = folder.join(name.to_string());
        fs::write(&path, scene.bytes()).unwrap();
        path
    };
    (0..4).map(write).collect()
}

fn series() -> (TempDir, Vec<PathBuf>) {
    let folder = tempfile::tempdir().unwrap();
    let files = write_series(folder.path(), 1);
    (folder, files)
}

/// The seconds traced, the seconds blocked, the number of waits by owner, and the warnings.
fn totals(paths: &[&Path], options: &str) -> (u64, u64, Vec<String>, String) {
    let paths = Vec::from_iter(paths.iter().map(|path| path.to_str().unwrap())).join(" ");
    let outcome = evtrace(format!("report {paths} --by owner-method --format json {options}").trim_end(), b"");
    let report: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let seconds = |name: &str| report[name].as_u64().unwrap() / 1_000_000_000;
    (seconds("duration_ns"), seconds("total_ns"), rows(&report, "count"), outcome.stderr)
}

fn clean(traced: u64, blocked: u64, waits: u64) -> (u64, u64, Vec<String>, String) {
    (traced, blocked, vec![format!("p.B.hold {waits}")], String::new())
}

#[test]
fn a_wait_that_spans_files_counts_once_however_they_are_given() {
    let (folder, files) = series();
    assert_eq!(totals(&[folder.path()], ""), clean(240, 81, 2));
    assert_eq!(totals(&[&files[2], &files[0], &files[3], &files[1]], ""), clean(240, 81, 2));
    assert_eq!(totals(&[&files[2], folder.path()], ""), clean(240, 81, 2));

    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(&fs::read(&files[1]).unwrap()).unwrap();
    fs::write(files[1].with_extension("evt.gz"), zipped.finish().unwrap()).unwrap();
    fs::remove_file(&files[1]).unwrap();
    assert_eq!(totals(&[folder.path()], ""), clean(240, 81, 2));
}

#[test]
fn each_file_alone_is_complete_and_has_its_part_of_the_time() {
    let (_folder, files) = series();
    let alone = Vec::from_iter(files.iter().map(|file| totals(&[file], "")).map(|it| (it.0, it.1, it.3)));
    assert_eq!(alone, [10, 60, 10, 1].map(|blocked| (60, blocked, String::new())));
}

#[test]
fn recordings_with_one_pid_and_single_traces_add_up() {
    let (folder, _) = series();
    write_series(folder.path(), 2);
    let single = Scene::lasting(5000).block(common::scene::FRONT, "p.L", ("t", "p.B", "hold", 1), 0..2000);
    fs::write(folder.path().join("app.evt"), single.bytes()).unwrap();
    fs::write(folder.path().join("app.evt.part"), single.bytes()).unwrap();
    fs::write(folder.path().join("notes.txt"), "no trace").unwrap();
    assert_eq!(totals(&[folder.path()], ""), clean(485, 164, 5));
}

#[test]
fn dates_open_only_the_files_that_they_need() {
    let (folder, files) = series();
    for file in [&files[0], &files[3]] {
        fs::write(file, "would be complained of").unwrap();
    }
    let range = "--from 1970-01-02T00:01:30Z --to 1970-01-02T00:02:30Z";
    assert_eq!(totals(&[folder.path()], range), clean(60, 40, 1));
    let (traced, blocked, _, warnings) = totals(&[folder.path()], "");
    assert_eq!((traced, blocked, warnings.matches("skipped: not an evtrace trace").count()), (120, 70, 2));
    assert!(totals(&[folder.path()], "--to 1970-01-01T00:00:00Z").3.contains("nothing was recorded in that time"));
}

#[test]
fn an_offset_counts_from_the_first_file() {
    let (folder, _) = series();
    assert_eq!(totals(&[folder.path()], "--from 1970-01-02T00:02:05Z --to 3m"), clean(55, 5, 1));
}

#[test]
fn a_missing_file_is_neither_traced_nor_blocked_time() {
    let (folder, files) = series();
    fs::remove_file(&files[1]).unwrap();
    let (traced, blocked, _, warnings) = totals(&[folder.path()], "");
    assert_eq!((traced, blocked, warnings.as_str()), (180, 21, ""));
}

#[test]
fn an_unfinished_file_is_cut_off_only_once_its_jvm_is_gone() {
    let (folder, files) = series();
    let file = fs::File::options().write(true).open(&files[3]).unwrap();
    file.set_len(40).unwrap();
    assert!(totals(&[folder.path()], "").3.contains("-180000.evt: the trace is cut off"));
    file.lock().unwrap();
    assert_eq!(totals(&[folder.path()], ""), clean(180, 80, 1));
    assert!(evtrace(&format!("info {}", folder.path().display()), b"").stdout.contains("still being written"));
}

#[test]
fn every_command_takes_a_folder() {
    let ((folder, _), out) = (series(), tempfile::tempdir().unwrap());
    let (folder, out) = (folder.path().display(), out.path().display());
    for (command, expected) in [
        (format!("info {folder}"), "in 1 recording"),
        (format!("print {folder}"), "1970-01-02T00:03:11"),
        (format!("diff {folder} {folder}"), "Blocked"),
        (format!("html {folder} -o -"), "<html"),
        (format!("export {folder} --format folded -o -"), "p.B.hold:1 81000000"),
        (format!("export {folder} --format parquet -o {out}"), ""),
    ] {
        let outcome = evtrace(&command, b"");
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{command}");
        assert!(outcome.stdout.contains(expected), "{command}: {}", outcome.stdout);
    }
    assert_eq!(fs::read_dir(format!("{out}/recordings/date=1970-01-02")).unwrap().count(), 1);
}

#[test]
fn a_folder_without_a_readable_trace_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let report = || evtrace(&format!("report {}", folder.path().display()), b"");
    assert!(report().status == 1 && report().stderr.ends_with(": the folder has no traces\n"));
    fs::write(folder.path().join("a.evt"), "PK").unwrap();
    assert!(report().status == 1 && report().stderr.ends_with("a.evt: no trace could be read\n"));
}
