//! `evtrace export`, as far as no other tool is needed. `test-tools/exports` has pprof, Perfetto and SQL.

mod common;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use common::scene::{BACK, FRONT, Scene, chain};
use common::{ODD_NAME, evtrace};
use serde_json::{Value, json};

fn export(args: &str, scene: &Scene) -> String {
    let outcome = evtrace(&format!("export - -o - --format {args}"), &scene.bytes());
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    outcome.stdout
}

fn lines(args: &str, scene: &Scene, keys: &[&str]) -> Vec<Value> {
    let pick = |row: Value| keys.iter().map(|&key| row[key].clone()).collect();
    export(args, scene).lines().map(|line| pick(serde_json::from_str(line).unwrap())).collect()
}

#[test]
fn folded_stacks_have_each_side() {
    let folded = |args: &str| export(&format!("folded{args}"), &chain());
    assert_eq!(folded(""), "p.Middle.update:20 400000000\np.Back.flush:30 300000000\n");
    assert_eq!(folded(" --side waiter"), "p.Front.serve:10 400000000\np.Middle.update:20 300000000\n");
    assert_eq!(folded(" --side root-owner"), "p.Back.flush:30 600000000\np.Middle.update:20 100000000\n");
    assert_eq!(folded(" --side owner-activity"), "[unknown] 700000000\n");
    assert_eq!(folded(" --thread front --to 200ms"), "p.Middle.update:20 100000000\n");
}

#[test]
fn a_name_cannot_break_a_folded_line() {
    let scene = Scene::lasting(10).allocate(("main", ODD_NAME, "f", 1), "p.Odd 12", 64, 1);
    let frame = r#"=😀\u{0}\u{3b}"a,\nb\u{1b}[31m.f:1"#;
    assert_eq!(export("folded --event alloc", &scene), format!("{frame};p.Odd\\u{{20}}12 64\n"));
    assert_eq!(export("folded --event methods", &scene), format!("{frame} 64\n"));
}

#[test]
fn a_wait_has_a_line_for_each_root() {
    let keys = ["host", "time", "thread", "wait_ns", "root_owner", "blocked_ns"];
    let rows = lines("jsonl --host web-1 --thread front", &chain(), &keys);
    let row =
        |root: &str, time: u64| json!(["web-1", "1970-01-02T00:00:00.100000000Z", "front-1", 400_000_000, root, time]);
    assert_eq!(rows, [row("middle", 100_000_000), row("back", 300_000_000)]);
}

#[test]
fn json_lines_keep_names_exactly() {
    let scene = Scene::lasting(10).block((ODD_NAME, "A", "f", 1), ODD_NAME, BACK, 1..2);
    assert_eq!(lines("jsonl", &scene, &["thread", "lock_class"]), [json!([ODD_NAME, ODD_NAME])]);
}

#[test]
fn the_size_of_a_large_export_is_stated_before_any_of_it_is_written() {
    let class = &*"x".repeat(1000);
    let (waiter, owner) = (("waiter", class, class, 1), ("owner", class, class, 2));
    let blocked = |waits: u64| (0..waits).fold(Scene::lasting(waits), |it, n| it.block(waiter, class, owner, n..n + 1));
    let (line, trace) = (export("jsonl", &blocked(1)).len(), blocked(12_000).file());
    let outcome = evtrace(&format!("export {} --format jsonl -o /dev/full", trace.display()), b"");
    let stated: f64 = outcome.stderr.split_once("about ").unwrap().1.split_once(" MiB").unwrap().0.parse().unwrap();
    assert!((stated * f64::from(1 << 20) / (12_000 * line) as f64 - 1.0).abs() < 0.05, "{}", outcome.stderr);
    let small = evtrace(&format!("export {} --format jsonl --to 9ms -o /dev/null", trace.display()), b"");
    assert_eq!((small.status, small.stderr.as_str()), (0, ""));
}

#[test]
fn wrong_usage_is_one_line() {
    for (args, cause) in [
        ("parquet -o -", "standard output"),
        ("parquet -o unused --event alloc", "leave out --event"),
        ("parquet -o /dev/null", "is no folder"),
        ("pprof -o - --event compiler", "jsonl and parquet"),
        ("jfr -o - --event compiler", "jsonl and parquet"),
        ("perfetto -o - --event alloc", "use pprof"),
        ("folded -o - --event methods --side waiter", "--side"),
        ("folded -o - --event alloc --lock-class A", "--lock-class"),
    ] {
        let outcome = evtrace(&format!("export - --format {args}"), &chain().bytes());
        assert_eq!((outcome.status, outcome.stderr.lines().count(), outcome.stdout.as_str()), (2, 1, ""), "{args}");
        assert!(outcome.stderr.contains(cause), "{args}: {}", outcome.stderr);
    }
}

#[test]
fn a_failed_export_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("old");
    fs::write(&output, "old").unwrap();
    for format in ["folded", "pprof", "perfetto", "jfr", "otlp", "jsonl"] {
        let args = format!("export - /no/such.evt --format {format} -o {}", output.display());
        let outcome = evtrace(&args, &chain().bytes());
        assert!(outcome.status == 1 && outcome.stderr.contains("/no/such.evt"), "{}", outcome.stderr);
        assert_eq!((fs::read(&output).unwrap(), fs::read_dir(&folder).unwrap().count()), (b"old".into(), 1));
    }
}

#[test]
fn a_link_is_written_through_and_permissions_stay() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link, new, usual] = ["file", "link", "new", "usual"].map(|name| folder.path().join(name));
    [&file, &usual].iter().for_each(|path| fs::write(path, "old").unwrap());
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    for output in [&link, &new] {
        evtrace(&format!("export - --format folded -o {}", output.display()), &chain().bytes());
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), export("folded", &chain()));
    let [file, new, usual] = [file, new, usual].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!((file, new), (0o640, usual));
}

#[test]
fn a_failure_to_write_names_the_file() {
    let long = (0..2000).fold(Scene::lasting(5000), |scene, n| scene.block(FRONT, "p.L", BACK, 2 * n..2 * n + 1));
    for format in ["folded", "pprof", "perfetto", "jfr", "otlp", "jsonl"] {
        for (path, cause) in [("/dev/full", "No space left"), ("/no/such/folder", "No such file")] {
            let outcome = evtrace(&format!("export - --format {format} -o {path}"), &long.bytes());
            assert_eq!((outcome.status, outcome.stderr.lines().count()), (1, 1));
            assert!(outcome.stderr.contains(&format!("cannot write {path}: {cause}")), "{}", outcome.stderr);
        }
    }
}
