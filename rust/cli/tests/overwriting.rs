//! Neither `html` nor `export` writes to a trace, however it is named.

#![cfg(unix)]

mod common;

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use common::scene::chain;
use flate2::Compression;
use flate2::write::GzEncoder;

const COMMANDS: [&str; 5] =
    ["html", "export --format folded", "export --format pprof", "export --format perfetto", "export --format jsonl"];

/// Expects a refusal in one line, which leaves `file` as it was.
fn refuse(folder: &Path, args: &str, stdout: Stdio, file: &Path) {
    let (before, mut command) = (fs::read(file).unwrap(), Command::new(env!("CARGO_BIN_EXE_evtrace")));
    command.args(args.split(' ')).current_dir(folder).stdin(File::open(file).unwrap()).stdout(stdout);
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(fs::read(file).unwrap() == before, "{args} changed {}", file.display());
    assert!(
        !output.status.success() && stderr.contains("is a trace") && stderr.lines().count() == 1,
        "{args}: {stderr}"
    );
}

#[test]
fn no_spelling_of_a_trace_is_an_output() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), chain().bytes());
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&whole).unwrap();
    let (gzipped, zeroed, at) =
        (gzip.finish().unwrap(), [&[0; 12], &whole[12..]].concat(), |name| folder.path().join(name));
    let files = [
        ("app", &whole[..]),
        ("cut", &whole[..20]),
        ("zipped", &gzipped),
        ("stub", b"EVTRAC"),
        ("zeroed.evt", &zeroed),
        ("zeroed.evt.3", &zeroed),
        ("cut.evt.gz", &gzipped[..11]),
    ];
    files.iter().for_each(|&(name, bytes)| fs::write(at(name), bytes).unwrap());
    for (link, target) in [("soft", "app"), ("here", "."), ("to-stub", "stub"), ("to-zeroed", "zeroed.evt")] {
        symlink(target, at(link)).unwrap();
    }
    fs::hard_link(at("app"), at("hard")).unwrap();
    let own = ["app", "./app", "soft", "hard", "here/app"].map(|output| ("app", output));
    let others =
        ["cut", "zipped", "zeroed.evt", "zeroed.evt.3", "cut.evt.gz", "to-zeroed"].map(|output| ("app", output));
    let more =
        [("soft", "app"), ("-", "app"), ("zipped", "zipped"), ("cut", "cut"), ("stub", "to-stub"), ("here", "app")];
    for command in COMMANDS {
        for (input, output) in own.into_iter().chain(others).chain(more) {
            refuse(folder.path(), &format!("{command} {input} -o {output}"), Stdio::null(), &at(output));
        }
        for output in ["-", "/dev/stdout"].iter().filter(|_| cfg!(target_os = "linux")) {
            let appending = File::options().append(true).open(at("hard")).unwrap();
            refuse(folder.path(), &format!("{command} app -o {output}"), appending.into(), &at("app"));
        }
    }
}

#[test]
fn a_dataset_neither_replaces_nor_removes_a_trace() {
    let (folder, trace) = (tempfile::tempdir().unwrap(), chain().bytes());
    common::evtrace(&format!("export - --format parquet -o {}", folder.path().display()), &trace);
    let only = |folder: &Path| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let replaced = only(&only(&folder.path().join("locks")));
    // The trace has no allocations, so this would be taken for what an earlier export left.
    let removed = folder.path().join("alloc").join(replaced.strip_prefix(folder.path().join("locks")).unwrap());
    for file in [removed, replaced] {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, &trace).unwrap();
        refuse(folder.path(), &format!("export {} --format parquet -o .", file.display()), Stdio::null(), &file);
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn an_interrupted_export_leaves_nothing_behind() {
    interrupt("folded", "--default-signal");
    interrupt("parquet", "--default-signal");
}

#[test]
fn so_does_one_under_nohup_or_in_the_background_of_a_script() {
    interrupt("folded", "--ignore-signal=HUP");
    interrupt("folded", "--ignore-signal=INT");
}

fn count_files(path: &Path) -> usize {
    fs::read_dir(path).map_or(1, |entries| entries.map(|entry| count_files(&entry.unwrap().path())).sum())
}

fn interrupt(format: &str, signals: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("env");
    command.args([signals, env!("CARGO_BIN_EXE_evtrace")]);
    let command = command.args(["export", "--format", format, "-", "-o", "out"]).current_dir(&folder);
    let mut export = command.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so that the command has begun to read.
    let traces = chain().bytes().repeat((1 << 20) / chain().bytes().len());
    export.stdin.as_mut().unwrap().write_all(&traces).unwrap();
    let (_still_open, files) = (export.stdin.take(), || count_files(folder.path()));
    assert!(files() > 0, "{format}");
    assert!(Command::new("kill").arg(export.id().to_string()).status().unwrap().success());
    assert_eq!((export.wait().unwrap().code(), files()), (Some(130), 0), "{format}");
}
