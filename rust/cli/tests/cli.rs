//! The command as its users run it, on small traces that are made here.

mod common;

use std::io::Write;

use common::{ODD_NAME, evtrace, report};
use evtrace_format::*;
use serde_json::{Value, json};

fn trace(events: &[Event]) -> Vec<u8> {
    let method = |class: &str, name: &str| {
        Definition::Method(Method { class: class.into(), name: name.into(), file: "A.java".into() })
    };
    let stack = |methods: &[u32]| {
        let frames = methods.iter().map(|&id| Frame { method: MethodId(id), line: 10 * id }).collect();
        Definition::Stack(Stack { frames, truncated: methods.len() == 1 })
    };
    let definitions = vec![
        method("A", "f"),
        method("A", "g"),
        method("java.util.concurrent.locks.ReentrantLock", "unlock"),
        stack(&[3, 1, 2]),
        stack(&[2]),
        Definition::Thread(Thread { java_id: 1, name: "owner-12".into(), is_virtual: false }),
        Definition::Thread(Thread { java_id: 2, name: ODD_NAME.into(), is_virtual: false }),
        Definition::Lock(Lock { serial: 3, kind: LockKind::Lock, class: "p.L".into(), name: String::new() }),
    ];
    let (mut records, mut encoder) = (Vec::new(), Encoder::default());
    let (wall_offset, settings) = (86_400_000_000_000, "events=locks".into());
    ChunkInfo { end: Nanos(1000), last: true, wall_offset, settings, ..ChunkInfo::default() }.write(&mut records);
    events.iter().for_each(|&event| encoder.write(event, &definitions, &mut records));
    [chunk::FILE_HEADER.to_vec(), chunk::seal(&records)].concat()
}

/// Two waits, of 100 ns (70 behind `A.f`, 30 free) and of 50 ns (all behind `A.f`).
fn two_waits() -> Vec<u8> {
    let (wait, lock, zero) = (WaitId(1), LockId(8), Nanos::ZERO);
    let begin = WaitBegin { wait, lock, thread: ThreadId(7), stack: StackId(5), timed: false, age: zero };
    let (thread, stack, sampling) = (ThreadId(6), StackId(4), Sampling::Exact);
    let hold = Hold {
        lock,
        thread,
        stack,
        duration: Nanos(70),
        at_least: false,
        shared: false,
        unfinished: false,
        sampling,
        oldest: zero,
        length: zero,
    };
    let end = WaitEnd { wait, outcome: evtrace_format::Outcome::Acquired };
    trace(&[
        begin.at(zero),
        hold.at(Nanos(70)),
        end.at(Nanos(100)),
        begin.at(Nanos(200)),
        hold.at(Nanos(250)),
        end.at(Nanos(250)),
    ])
}

#[test]
fn json_follows_the_contract() {
    let report = report("--by owner-method", &two_waits());
    assert_eq!(
        [&report["total_ns"], &report["dropped_events"], &report["truncated"]],
        [&json!(150), &json!(0), &json!(false)]
    );
    let rows = json!([
        {"key": ["A.f"], "blocked_ns": 120, "count": 2, "p50_ns": 50, "p99_ns": 70, "max_ns": 70},
        {"key": ["[handoff]"], "blocked_ns": 30, "count": 1, "p50_ns": 30, "p99_ns": 30, "max_ns": 30},
    ]);
    assert_eq!(report["rows"], rows);
}

#[test]
fn every_aspect_has_its_key() {
    let by = "owner-stack,lock,lock-class,kind,thread,method,stack,owner,owner-method,owner-line,owner-caller";
    let report = report(&format!("--top 1 --by {by}"), &two_waits());
    let owner_stack = "A.g:20;A.f:10;java.util.concurrent.locks.ReentrantLock.unlock:30";
    let key = json!([
        owner_stack,
        "p.L#3",
        "p.L",
        "lock",
        ODD_NAME,
        "A.g",
        "[truncated];A.g:20",
        "owner-12",
        "A.f",
        "A.f(A.java:10)",
        "A.g(A.java:20)"
    ]);
    assert_eq!((&report["rows"][0]["key"], report["rows"].as_array().unwrap().len()), (&key, 1));
    assert_eq!(report["total_ns"], 150);
}

#[test]
fn csv_has_the_default_aspects() {
    let expected = "lock-class,method,owner-method,blocked_ns,count,p50_ns,p99_ns,max_ns\np.L,A.g,A.f,120,2,50,70,70\np.L,A.g,[handoff],30,1,30,30,30\n";
    assert_eq!(evtrace("report - --format csv", &two_waits()).stdout, expected);
}

#[test]
fn the_overview_names_both_sides() {
    let text = evtrace("report -", &two_waits()).stdout;
    for part in [
        "1. p.L (lock): 150 ns, 100.0% of all blocked time",
        "2 holds with waiters: p50 70 ns",
        "80.0%",
        "A.f(A.java:10)",
        "A.g(A.java:20)",
    ] {
        assert!(text.contains(part), "{part} in\n{text}");
    }
}

#[test]
fn names_break_no_row_and_steer_no_terminal() {
    for (args, lines) in [("report - --by thread", 4), ("print -", 6), ("print - --format jsonl", 6)] {
        let text = evtrace(args, &two_waits()).stdout;
        assert!(text.lines().count() == lines && !text.contains(['\0', '\u{1b}']), "{text}");
    }
    let csv = evtrace("report - --by thread --format csv", &two_waits()).stdout;
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    assert!(rows.len() == 1 && rows[0][0].starts_with("'=😀") && &rows[0][1] == "150");
}

#[test]
fn print_has_wall_clock_times() {
    let text = evtrace("print - --format jsonl", &two_waits()).stdout;
    let hold: Value = serde_json::from_str(text.lines().nth(1).unwrap()).unwrap();
    assert_eq!(
        [&hold["time"], &hold["type"], &hold["duration_ns"]],
        [&json!("1970-01-02T00:00:00.000000070Z"), &json!("hold"), &json!(70)]
    );
}

#[test]
fn no_contention_is_said_in_words() {
    assert!(evtrace("report -", &trace(&[])).stdout.starts_with("No contention"));
    assert!(evtrace("report - --event waits", &trace(&[])).stderr.contains("record with events=waits"));
}

#[test]
fn gzip_is_read_even_when_it_is_cut() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&two_waits()).unwrap();
    let gzip = gzip.finish().unwrap();
    assert_eq!(report("--by lock", &gzip), report("--by lock", &two_waits()));
    let cut = report("--by lock", &gzip[..gzip.len() - 4]);
    assert_eq!([&cut["total_ns"], &cut["truncated"]], [&json!(150), &json!(true)]);
}

#[test]
fn a_cut_or_lossy_trace_succeeds_with_a_warning() {
    let cut = evtrace("report - --format json", &two_waits()[..40]);
    assert!(cut.status == 0 && cut.stderr.contains("cut off") && cut.stdout.contains("\"truncated\":true"));
    let lossy = evtrace("report -", &trace(&[Loss { span: Nanos(5), count: 1200 }.at(Nanos(1))]));
    assert!(
        lossy.status == 0 && lossy.stdout.contains("dropped 1,200 events") && !lossy.stdout.contains("No contention")
    );
}

#[test]
fn several_traces_add_up_but_keep_their_locks_apart() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, two_waits()).unwrap();
    let both = report(&format!("{} --by lock", file.path().display()), &two_waits());
    assert_eq!(
        [&both["total_ns"], &both["rows"][0]["key"], &both["rows"][1]["key"]],
        [&json!(300), &json!(["p.L#2.3"]), &json!(["p.L#3"])]
    );
}

#[test]
fn unreadable_input_is_named_and_exits_1() {
    let cases: [(&str, &[u8], &str); 4] = [
        ("report /no/such.evt", b"", "evtrace: /no/such.evt: no such file\n"),
        ("info -", b"", "evtrace: standard input: the file is empty\n"),
        ("report -", b"FLR\0\0\x02\0\x01", "evtrace: standard input: not an evtrace trace: it is a JFR recording\n"),
        ("print /", b"", "evtrace: /: the folder has no traces\n"),
    ];
    for (args, input, message) in cases {
        let outcome = evtrace(args, input);
        assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (1, "", message));
    }
}

#[test]
fn wrong_usage_exits_2() {
    for (args, hint) in [
        ("report - --by owner-stak", "owner-stack"),
        ("record --events lokcs -- mvn test", "did you mean \"locks\""),
        ("record --maxage 1h -o a.evt -- java", "maxage is for a folder"),
        ("top . --from 1s", "give --last"),
        ("report", "TRACE"),
        ("report - --by class", "--event locks has no aspect class"),
        ("report - --event compiler --by owner", "its aspects are method, compiler, tier, phase"),
        ("report - --inlining A.f", "needs --event compiler"),
    ] {
        let outcome = evtrace(args, b"");
        assert!(outcome.status == 2 && outcome.stderr.contains(hint), "{args}: {}", outcome.stderr);
    }
}

#[test]
fn the_other_sources_follow_the_contract() {
    let (thread, stack, method) = (ThreadId(7), StackId(4), MethodId(1));
    let (compiler, failure) = (TextId(2), TextId(0));
    let trace = trace(&[
        Allocation { thread, stack, class: TextId(1), size: 24, interval: 0, in_tlab: true, object: 1, cohort: 1 }
            .at(Nanos(1)),
        Survived { cohort: 1, whole_heap_cohort: 1 }.at(Nanos(2)),
        MethodSample { thread, stack, count: 3, interval: Nanos(10) }.at(Nanos(2)),
        Compilation {
            compilation: 1,
            compiler,
            tier: 3,
            method,
            osr: false,
            duration: Nanos(9),
            succeeded: true,
            failure,
        }
        .at(Nanos(9)),
    ]);
    let first_row = |args: &str, figures: &[&str]| -> Value {
        let report = report(args, &trace);
        ["key"].iter().chain(figures).map(|&name| report["rows"][0][name].clone()).collect()
    };
    assert_eq!(
        first_row("--event alloc --by class,thread", &["samples", "bytes", "live_bytes"]),
        json!([["f", ODD_NAME], 1, 24, 24])
    );
    assert_eq!(
        first_row("--event methods", &["samples"]),
        json!([["java.util.concurrent.locks.ReentrantLock.unlock"], 3])
    );
    assert_eq!(first_row("--event compiler", &["count", "time_ns"]), json!([["g", "A.f"], 1, 9]));
    assert_eq!(
        evtrace("report - --event compiler --format csv", &trace).stdout,
        "compiler,method,time_ns,count,failed\ng,A.f,9,1,0\n"
    );
    assert!(!evtrace("report - --event alloc --by thread", &trace).stdout.contains(['\0', '\u{1b}']));
    assert!(evtrace("print -", &trace).stdout.contains("compiler=\"g\" tier=3 method=\"A.f\""));
}

/// A trace that a release has written must give the same answers in every later one.
#[test]
fn released_format_versions_still_open() {
    let waits = "lock,kind,thread,line,owner,owner-stack";
    let reports = [
        ("1.0", "locks", waits),
        ("1.0", "waits", waits),
        ("1.1", "locks", &format!("{waits},owner-activity-line")),
        ("1.1", "alloc", "class,thread,stack"),
        ("1.1", "methods", "thread,method"),
        ("1.1", "compiler", "compiler,tier,method"),
    ];
    for (version, event, aspects) in reports {
        let fixture = |ending: &str| std::fs::read(format!("tests/fixtures/version-{version}{ending}")).unwrap();
        let outcome = evtrace(&format!("report - --event {event} --by {aspects} --format csv"), &fixture(".evt"));
        assert_eq!(
            (outcome.stdout, outcome.stderr.as_str()),
            (String::from_utf8(fixture(&format!("-{event}.csv"))).unwrap(), "")
        );
    }
}

/// This one is of a JVM that was killed while locks were leaked, so its owners are all in pending events.
#[test]
fn version_1_2_still_opens_with_its_names_and_its_pending_holds() {
    let command = "report - --by lock-name,thread-group,owner,owner-method --format csv";
    let outcome = evtrace(command, include_bytes!("fixtures/version-1.2.evt"));
    assert_eq!(outcome.stdout, include_str!("fixtures/version-1.2-locks.csv"));
    assert!(outcome.stderr.contains("cut off") && outcome.stderr.lines().count() == 1, "{}", outcome.stderr);
}
