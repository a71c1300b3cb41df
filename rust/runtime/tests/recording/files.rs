//! What becomes of a recording's file, and of the files around it.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;
use std::process::Command;

use evtrace_format::{Shortfall, Warning};

use crate::mock::{Jvm, Trace, await_that};

fn names(jvm: &Jvm) -> Vec<String> {
    let entries = fs::read_dir(jvm.file.parent().unwrap()).unwrap().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn file(path: &Path) -> String {
    format!("file={}", path.display())
}

/// Writes about 100 KiB.
fn storm(jvm: &Jvm, after_each_flush: impl Fn()) {
    let (lock, mut busy) = (jvm.lock(16), jvm.thread(3, &[30]));
    for _ in 0..40 {
        (0..1000).for_each(|_| busy.time_out(lock));
        jvm.manager.flush().unwrap();
        after_each_flush();
    }
}

#[test]
fn a_restart_appends_unless_it_names_the_file_and_then_keeps_the_earlier_one() {
    let jvm = Jvm::launch("");
    jvm.stop();
    jvm.manager.start("").unwrap();
    assert_eq!(jvm.stop().recordings, 2);
    jvm.manager.start(&file(&jvm.file)).unwrap();
    assert_eq!(jvm.stop().recordings, 1);
    assert_eq!(Trace::read(&jvm.file.with_extension("evt.0")).recordings, 2);
}

#[test]
fn neither_a_recording_nor_a_dump_overwrites_what_is_no_trace() {
    let jvm = Jvm::launch("start=manual");
    let jar = jvm.file.with_file_name("app.jar");
    fs::write(&jar, "PK").unwrap();
    let started = jvm.manager.start(&file(&jar)).unwrap_err();
    jvm.manager.start("").unwrap();
    for error in [started, jvm.manager.dump(&jar).unwrap_err()] {
        assert!(error.to_string().ends_with("app.jar\": it exists and is not a trace; give another name"), "{error}");
    }
    assert_eq!(fs::read(jar).unwrap(), b"PK");
}

#[test]
fn a_name_that_another_jvm_is_writing_gets_the_pid() {
    let (parent, child) = (Jvm::launch(""), Jvm::launch("start=manual"));
    let own = child.manager.start(&file(&parent.file)).unwrap().unwrap();
    assert_eq!(own, parent.file.with_file_name(format!("trace-{}.evt", std::process::id())));
    assert!(matches!(&child.warnings()[..], [warning] if warning.contains(own.to_str().unwrap())));
    child.write_wait(20);
    assert_eq!((Trace::read(&own).waiters(), parent.stop().waiters()), (vec!["m20"], vec![]));
}

#[test]
fn a_flight_recorder_keeps_the_newest_chunks_the_open_waits_its_link_and_its_neighbours() {
    let jvm = Jvm::launch("start=manual");
    let part = jvm.file.with_file_name("real.evt.part");
    symlink("real.evt", &jvm.file).unwrap();
    fs::write(&part, "a download").unwrap();
    jvm.manager.start("maxsize=16k").unwrap();
    jvm.thread(1, &[7]).block(jvm.lock(8));
    storm(&jvm, || assert!(jvm.file.metadata().unwrap().len() <= 16 << 10));
    let trace = jvm.stop();
    assert!(!trace.summary.truncated() && trace.summary.chunks < jvm.statistic("chunks_written"));
    assert!(trace.waiters().contains(&"m7") && jvm.file.is_symlink());
    assert_eq!(names(&jvm), ["real.evt", "real.evt.part", "trace.evt"]);
    assert_eq!(fs::read(part).unwrap(), b"a download");
}

#[test]
fn a_flight_recorder_that_was_moved_spares_what_has_its_old_name() {
    let jvm = Jvm::launch("maxsize=16k");
    let moved = jvm.file.with_file_name("moved.evt");
    fs::rename(&jvm.file, &moved).unwrap();
    fs::write(&jvm.file, "notes").unwrap();
    storm(&jvm, || {});
    jvm.write_wait(20);
    assert_eq!((fs::read(&jvm.file).unwrap(), Trace::read(&moved).waiters().pop()), (b"notes".into(), Some("m20")));
}

#[test]
fn a_file_that_is_deleted_or_emptied_starts_again_with_the_open_waits_and_one_warning() {
    let jvm = Jvm::launch("");
    jvm.thread(1, &[7]).block(jvm.lock(16));
    jvm.write_wait(20);
    let empty = |path: &Path| File::create(path).unwrap();
    // The last is what an emptying just before a write leaves.
    let removals: [&dyn Fn(&Path); 3] = [&|path| fs::remove_file(path).unwrap(), &|path| drop(empty(path)), &|path| {
        let length = path.metadata().unwrap().len();
        empty(path).set_len(length).unwrap();
    }];
    for (frame, remove) in (21..).zip(removals) {
        remove(&jvm.file);
        jvm.write_wait(frame);
        let trace = Trace::read(&jvm.file);
        let mut waiters = trace.waiters();
        waiters.sort();
        assert_eq!(waiters, [&format!("m{frame}"), "m7"]);
        assert!(trace.summary.warnings.contains(&Warning::StartMissing(Shortfall::Removed)));
    }
    assert!(matches!(&jvm.warnings()[..], [warning] if warning.contains("deleted or emptied")));
}

#[test]
fn what_is_copied_over_the_trace_stays() {
    let jvm = Jvm::launch("");
    jvm.write_wait(20);
    fs::write(&jvm.file, "notes").unwrap();
    jvm.write_wait(21);
    jvm.manager.stop().unwrap();
    assert_eq!((fs::read(&jvm.file).unwrap(), jvm.statistic("events_dropped")), (b"notes".into(), 3));
}

#[test]
fn a_full_device_costs_events_and_one_warning() {
    let jvm = Jvm::launch("file=/dev/full");
    (0..3).for_each(|_| jvm.write_wait(20));
    jvm.manager.stop().unwrap();
    assert_eq!(["produced", "written", "dropped"].map(|what| jvm.statistic(&format!("events_{what}"))), [9, 0, 9]);
    assert!(matches!(&jvm.warnings()[..], [warning] if warning.contains("No space left")));
}

#[test]
fn a_dump_that_fails_leaves_the_earlier_one_and_nothing_else() {
    let (jvm, piped) = (Jvm::launch(""), Jvm::launch("file=/dev/null"));
    let dump = jvm.file.with_file_name("dump.evt");
    jvm.manager.dump(&dump).unwrap();
    let earlier = fs::read(&dump).unwrap();
    for target in [&dump, &dump.with_file_name("new.evt")] {
        assert!(piped.manager.dump(target).unwrap_err().to_string().contains("cannot be read back"));
    }
    assert_eq!((fs::read(dump).unwrap(), names(&jvm)), (earlier, vec!["dump.evt".into(), "trace.evt".into()]));
}

fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

fn read_pipe(path: &Path) -> File {
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).unwrap()
}

#[test]
fn a_pipe_keeps_the_start_for_a_late_reader_and_waits_for_none_that_has_left() {
    let jvm = Jvm::launch("start=manual");
    make_pipe(&jvm.file);
    jvm.manager.start("").unwrap();
    jvm.write_wait(20);
    let (mut reader, mut bytes) = (read_pipe(&jvm.file), Vec::new());
    jvm.write_wait(21);
    let _ = reader.read_to_end(&mut bytes);
    let copy = jvm.file.with_file_name("copy.evt");
    fs::write(&copy, bytes).unwrap();
    assert_eq!(Trace::read(&copy).waiters(), ["m20", "m21"]);

    drop(reader);
    storm(&jvm, || {});
    jvm.manager.stop().unwrap();
    assert!(jvm.statistic("events_dropped") > 0 && jvm.warnings().len() == 1);
}

#[test]
fn a_recording_starts_though_the_last_has_stalled_and_loses_nothing_to_it() {
    let jvm = Jvm::launch("start=manual");
    let pipe = jvm.file.with_file_name("pipe");
    make_pipe(&pipe);
    let mut stalled = read_pipe(&pipe);
    jvm.manager.start(&file(&pipe)).unwrap();
    let (lock, mut busy) = (jvm.lock(16), jvm.thread(3, &[30]));
    (0..100_000).for_each(|_| busy.time_out(lock));
    assert!(jvm.manager.stop().unwrap_err().to_string().contains("stalled"));

    jvm.manager.start("").unwrap();
    jvm.thread(2, &[20]).time_out(lock);
    // The old writer runs on, and closes the pipe.
    await_that(|| stalled.read_to_end(&mut Vec::new()).is_ok());
    assert_eq!(jvm.stop().waiters(), ["m20"]);
    assert_eq!(jvm.statistic("events_produced"), jvm.statistic("events_written") + jvm.statistic("events_dropped"));
}

#[test]
fn a_recording_starts_while_the_last_is_being_dumped() {
    let jvm = Jvm::launch("");
    let pipe = jvm.file.with_file_name("pipe");
    make_pipe(&pipe);
    assert!(jvm.manager.dump(&pipe).unwrap_err().to_string().contains("nobody reads it"));
    while jvm.file.metadata().unwrap().len() < 200 << 10 {
        storm(&jvm, || {});
    }
    let mut reader = read_pipe(&pipe);
    std::thread::scope(|scope| {
        let dump = scope.spawn(|| jvm.manager.dump(&pipe));
        await_that(|| reader.read(&mut [0]).is_ok_and(|count| count > 0));
        jvm.manager.stop().unwrap();
        let started = jvm.manager.start("");
        await_that(|| reader.read_to_end(&mut Vec::new()).is_ok());
        assert_eq!((started.unwrap(), dump.join().unwrap().is_ok()), (Some(jvm.file.clone()), true));
    });
}
