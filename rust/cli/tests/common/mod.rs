//! Runs the command, and makes traces for it.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod scene;
pub mod story;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

pub const ODD_NAME: &str = "=😀\0;\"a,\nb\u{1b}[31m";

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs evtrace with `input` as its standard input.
pub fn evtrace(args: &str, input: &[u8]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_evtrace"));
    let mut child = command
        .args(args.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn report(args: &str, input: &[u8]) -> Value {
    serde_json::from_str(&evtrace(&format!("report - --format json {args}"), input).stdout).unwrap()
}

/// Each row of a report in JSON, as its labels and one figure.
pub fn rows(report: &Value, figure: &str) -> Vec<String> {
    let row = |row: &Value| {
        let key: Vec<_> = row["key"].as_array().unwrap().iter().map(|label| label.as_str().unwrap()).collect();
        format!("{} {}", key.join(" "), row[figure])
    };
    report["rows"].as_array().unwrap().iter().map(row).collect()
}

/// Each finding, as its lock, the number of those, its milliseconds and its culprit.
pub fn findings(args: &str, input: &[u8]) -> Vec<String> {
    let finding = |it: &Value| {
        let (lock, culprit) = (it["lock"].as_str().unwrap(), it["culprit"].as_str().unwrap_or("nobody"));
        format!("{lock} {} {} {culprit}", it["locks"], it["blocked_ns"].as_u64().unwrap() / 1_000_000)
    };
    report(format!("--findings {args}").trim_end(), input)["findings"].as_array().unwrap().iter().map(finding).collect()
}

/// Checks that the default report has each of these parts.
#[track_caller]
pub fn assert_says(input: &[u8], parts: &[&str]) {
    let text = evtrace("report -", input).stdout;
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in\n{text}"));
}
