//! A new trace gets its name, and nothing is lost for it.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime};

use evtrace_format::chunk::{FILE_HEADER, seal};
use evtrace_format::files::{check, claim, claim_or_add_pid};
use evtrace_format::*;

/// Traces of different runs differ. That of run 0 has no event.
fn trace(run: u32) -> Vec<u8> {
    let mut records = Vec::new();
    ChunkInfo { last: true, end: Nanos(9), ..ChunkInfo::default() }.write(&mut records);
    if run > 0 {
        Collected { object: run, ..Default::default() }.at(Nanos(1)).write(Nanos::ZERO, &mut records);
    }
    [FILE_HEADER.to_vec(), seal(&records)].concat()
}

fn record(path: &Path, runs: impl IntoIterator<Item = u32>) {
    for (second, run) in (1..).zip(runs) {
        let mut file = claim(path, false).unwrap().file;
        file.write_all(&trace(run)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
    }
}

/// Each file's name, and which run it has.
fn runs(folder: &Path) -> Vec<(String, Option<u32>)> {
    let run = |path| (0..20).find(|&run| fs::read(&path).unwrap() == trace(run));
    let entries = fs::read_dir(folder).unwrap().flatten();
    let mut runs: Vec<_> = entries.map(|entry| (entry.file_name().into_string().unwrap(), run(entry.path()))).collect();
    runs.sort();
    runs
}

fn named(expected: &[(&str, Option<u32>)]) -> Vec<(String, Option<u32>)> {
    expected.iter().map(|&(name, run)| (name.into(), run)).collect()
}

#[test]
fn what_is_no_trace_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [jar, link] = ["app.jar", "link.evt"].map(|name| folder.path().join(name));
    fs::write(&jar, "PK").unwrap();
    symlink(&jar, &link).unwrap();
    for path in [&jar, &link] {
        for error in [check(path).unwrap_err(), claim(path, false).unwrap_err(), claim(path, true).unwrap_err()] {
            assert_eq!(error.to_string(), "it exists and is not a trace; give another name");
        }
    }
    assert_eq!(fs::read(&jar).unwrap(), b"PK");
    assert_eq!(claim(folder.path(), false).unwrap_err().kind(), ErrorKind::IsADirectory);
}

#[test]
fn the_five_newest_earlier_traces_are_kept_around_foreign_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.1"), "notes").unwrap();
    record(&folder.path().join("a"), 1..=8);
    let expected = [("a", 8), ("a.0", 6), ("a.2", 7), ("a.3", 3), ("a.4", 4), ("a.5", 5)];
    let mut expected = named(&expected.map(|(name, run)| (name, Some(run))));
    expected.insert(2, ("a.1".into(), None));
    assert_eq!(runs(folder.path()), expected);
}

#[test]
fn traces_without_events_push_out_no_other() {
    let folder = tempfile::tempdir().unwrap();
    record(&folder.path().join("a"), [7].into_iter().chain([0; 12]));
    let runs = runs(folder.path());
    assert_eq!((runs.len(), &runs[1]), (6, &("a.0".into(), Some(7))));
}

#[test]
fn a_link_and_the_permissions_stay() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    symlink("real", &link).unwrap();
    record(&link, [1]);
    fs::set_permissions(&link, Permissions::from_mode(0o600)).unwrap();
    record(&link, [2]);
    assert_eq!(runs(folder.path()), named(&[("link", Some(2)), ("real", Some(2)), ("real.0", Some(1))]));
    assert_eq!((link.is_symlink(), link.metadata().unwrap().permissions().mode() & 0o777), (true, 0o600));
}

#[test]
fn a_name_in_use_gets_the_pid() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.evt");
    let claims = [(); 3].map(|()| claim_or_add_pid(&path, false, 42).unwrap());
    assert_eq!(claims.each_ref().map(|claim| claim.path.file_name().unwrap()), ["a.evt", "a-42.evt", "a-42-2.evt"]);
    assert_eq!(claim(&path, false).unwrap_err().kind(), ErrorKind::ResourceBusy);
}

#[test]
fn an_abandoned_claim_leaves_all_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    record(&folder.path().join("a"), [1]);
    for (name, append) in [("a", false), ("a", true), ("b", false)] {
        let mut claim = claim(&folder.path().join(name), append).unwrap();
        claim.file.write_all(b"half").unwrap();
        claim.abandon().unwrap();
        assert_eq!(runs(folder.path()), named(&[("a", Some(1))]));
    }
}
