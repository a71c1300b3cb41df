//! Names from the traced program stay text, wherever they go.

mod common;

use common::scene::*;
use common::{evtrace, report};
use serde_json::Value;

const NAMES: [&str; 8] = [
    "</script><b>",
    "\"quoted\" 'and' \\",
    "a,b;c",
    "two\nlines\r\u{2028}",
    "😀👩‍👩‍👧",
    "=cmd|' /C calc'!A0",
    "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m",
    "@\u{202e}txet\t",
];

const BY: &str = "thread,lock-class,method,owner,root-owner,root-owner-stack,process";

/// A chain in which the program, the threads, the locks and the code all have this name.
fn scene(name: &str) -> Scene {
    let [middle, back, inner] = ["m", "b", "i"].map(|ending| format!("{name}{ending}"));
    let actor = |thread| (thread, name, name, 1);
    let mut scene = Scene::lasting(1000).block(actor(name), name, actor(&middle), 100..500);
    scene.info.program = name.into();
    scene.block(actor(&middle), &inner, actor(&back), 150..450).allocate(actor(name), name, 8, 1)
}

/// What each command that has `format` prints.
fn outputs(name: &str, format: &str) -> Vec<String> {
    let (scene, idle) = (scene(name), Scene::lasting(10).file());
    let diff = format!("diff {} - --by {BY}", idle.display());
    let reports = ["-", "- --chains", &format!("- --by {BY}"), "- --event alloc", "- --event methods --by thread"];
    let mut commands: Vec<_> = reports.iter().map(|args| format!("report {args}")).chain([diff]).collect();
    commands.iter_mut().for_each(|command| *command += &format!(" --format {format}"));
    if format == "table" {
        commands.extend(["print -".into(), "info -".into()]);
    }
    commands.iter().map(|command| evtrace(command, &scene.bytes()).stdout).collect()
}

#[test]
fn no_name_breaks_a_line_or_steers_a_terminal() {
    let plain = outputs("plain", "table");
    for name in NAMES {
        for (text, plain) in outputs(name, "table").iter().zip(&plain) {
            let steers = |c: char| c != '\n' && c.is_control() || ['\u{2028}', '\u{202e}'].contains(&c);
            assert!(plain.contains("plain") && text.lines().count() == plain.lines().count(), "{text}");
            assert!(!text.contains(steers), "{text:?}");
        }
    }
    let warning = evtrace("report - --thread title-", &scene(NAMES[6]).bytes()).stderr;
    assert!(warning.contains("warning") && !warning.contains('\u{1b}'), "{warning:?}");
}

#[test]
fn json_has_each_name_as_it_is() {
    for name in NAMES {
        for text in outputs(name, "json") {
            let row = &serde_json::from_str::<Value>(&text).unwrap()["rows"][0];
            let label = row["key"][0].as_str().or(row["chain"][0]["waits_for"].as_str()).unwrap();
            assert!(label.starts_with(name) && text.lines().count() == 1, "{text}");
        }
        assert_eq!(report("--by thread", &scene(name).bytes())["rows"][0]["key"][0], name);
    }
}

#[test]
fn csv_has_whole_cells_and_no_formula() {
    for name in NAMES {
        for text in outputs(name, "csv") {
            let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
            assert!(rows[0].iter().any(|cell| cell.contains(name)), "{text}");
            assert!(rows.iter().flatten().all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "{text}");
        }
    }
}
