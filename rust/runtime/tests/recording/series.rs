//! A recording into a folder.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use evtrace_format::series::{self, Part, PartName};
use evtrace_format::{Body, Shortfall, Warning};
use evtrace_runtime::Outcome;

use crate::mock::{Jvm, Trace, await_that};

fn start(folder: &Path, settings: &str) -> Jvm {
    let jvm = Jvm::launch("start=manual");
    assert_eq!(jvm.manager.start(&format!("file={}/,{settings}", folder.display())).unwrap().unwrap(), folder);
    jvm.manager.flush().unwrap();
    jvm
}

fn paths(parts: std::io::Result<Vec<Part>>) -> Vec<PathBuf> {
    parts.unwrap().into_iter().map(|part| part.path).collect()
}

fn size(folder: &Path) -> u64 {
    paths(series::parts(folder)).iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum()
}

/// Writes a few KiB.
fn burst(jvm: &Jvm) {
    let (lock, mut busy) = (jvm.lock(16), jvm.thread(3, &[30]));
    (0..1000).for_each(|_| busy.time_out(lock));
    jvm.manager.flush().unwrap();
}

#[test]
fn each_file_is_complete_and_the_next_begins_where_it_ends_with_the_open_waits() {
    let root = tempfile::tempdir().unwrap();
    let folder = &root.path().join("new/traces");
    let jvm = start(folder, "period=1s");
    let mut actor = jvm.thread(2, &[20]);
    let wait = actor.block(jvm.lock(8));
    assert!(series::finished(folder).unwrap().is_empty());
    await_that(|| !series::finished(folder).unwrap().is_empty());
    actor.unblock(wait, Outcome::TimedOut);
    jvm.manager.dump(&jvm.file).unwrap();
    jvm.manager.stop().unwrap();

    let files = Vec::from_iter(paths(series::finished(folder)).iter().map(|path| Trace::read(path)));
    assert!(files.iter().all(|file| !file.summary.truncated() && file.waiters() == ["m20"]));
    assert_eq!(files[1].events[0].time, files[0].end);
    let dump = Trace::read(&jvm.file);
    assert_eq!((dump.recordings, dump.kinds().contains(&"wait-end"), dump.summary.truncated()), (1, true, false));
    assert!(matches!(dump.events[0].body, Body::WaitBegin(begin) if begin.age.0 == 0));
    assert_eq!((jvm.statistic("events_produced"), jvm.warnings()), (jvm.statistic("events_written"), vec![]));
}

#[test]
fn jvms_with_one_pid_share_maxsize_and_none_loses_its_open_file() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path();
    let idle = start(folder, "maxsize=64k");
    let open = paths(series::parts(folder));
    let busy = [start(folder, "maxsize=64k"), start(folder, "maxsize=64k")];
    for jvm in busy.iter().cycle().take(100) {
        burst(jvm);
        assert!(size(folder) <= 64 << 10, "{}", size(folder));
    }
    assert!(size(folder) > 40 << 10 && busy[0].statistic("bytes_written") > 64 << 10, "{}", size(folder));
    assert!(open[0].exists() && !paths(series::finished(folder)).contains(&open[0]));
    for jvm in busy.iter().chain([&idle]) {
        jvm.manager.stop().unwrap();
        assert_eq!((jvm.statistic("events_dropped"), jvm.warnings()), (0, vec![]));
    }
    assert!(paths(series::parts(folder)).iter().all(|path| !Trace::read(path).summary.truncated()));
}

#[test]
fn maxage_deletes_old_traces_of_series_and_nothing_else() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path();
    start(folder, "").manager.stop().unwrap();
    let recent = series::parts(folder).unwrap().remove(0);
    let trace = fs::read(&recent.path).unwrap();
    let named = |offset_ms| folder.join(PartName { offset_ms, ..recent.name }.to_string());
    let old = |path: PathBuf, bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        File::open(&path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(7200)).unwrap();
        path
    };
    let doomed = [old(named(1), &trace), old(named(2), b"")];
    let copy = old(folder.join("incident.evt"), &trace);
    symlink(&copy, named(3)).unwrap();
    let kept = [copy, named(3), old(named(4), b"my notes"), old(named(5).with_extension("evt.gz"), &trace)];

    start(folder, "maxage=3h").manager.stop().unwrap();
    assert!(doomed.iter().all(|path| path.exists()));
    start(folder, "maxage=1h").manager.stop().unwrap();
    assert!(!doomed.iter().any(|path| path.exists()));
    assert!(kept.iter().chain([&recent.path]).all(|path| path.exists()));
}

#[test]
fn a_folder_that_is_deleted_is_made_again() {
    let root = tempfile::tempdir().unwrap();
    let folder = &root.path().join("traces");
    let jvm = start(folder, "");
    fs::remove_dir_all(folder).unwrap();
    jvm.write_wait(20);
    jvm.manager.stop().unwrap();
    let trace = Trace::read(&paths(series::finished(folder))[0]);
    assert_eq!(trace.waiters(), ["m20"]);
    assert_eq!(trace.summary.warnings, [Warning::StartMissing(Shortfall::Removed)]);
}
