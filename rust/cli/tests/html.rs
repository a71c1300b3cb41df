//! The file that `evtrace html` writes. `test-tools/page/` tests what a browser makes of it.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Output};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use evtrace_analysis::Aspect;
use flate2::read::GzDecoder;
use serde_json::Value;

const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1.1.evt");
const OLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1.0.evt");

fn evtrace(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_evtrace")).args(args).output().unwrap()
}

fn data(args: &[&str]) -> Value {
    let page = String::from_utf8(evtrace(&[&["html", "-o", "-"], args].concat()).stdout).unwrap();
    let (packed, _) = page.split_once("octet-stream\">").unwrap().1.split_once('<').unwrap();
    serde_json::from_reader(GzDecoder::new(&STANDARD.decode(packed).unwrap()[..])).unwrap()
}

fn numbers(array: &Value) -> impl Iterator<Item = u64> {
    array.as_array().unwrap().iter().map(|number| number.as_u64().unwrap())
}

fn folded(data: &Value, node: usize) -> String {
    let [up, text, line] = ["up", "text", "line"].map(|field| data["nodes"][field][node].as_u64().unwrap() as usize);
    let text = data["texts"][text].as_str().unwrap();
    let frame = if text.starts_with('[') { text.into() } else { format!("{text}:{line}") };
    if up == 0 { frame } else { format!("{};{frame}", folded(data, node - up)) }
}

fn sums_on_page(data: &Value, event: &str, aspect: &str, measure: &str) -> BTreeMap<String, u64> {
    let (cube, mut sums) = (&data["cubes"][event], BTreeMap::new());
    let (column, mut figures) = (&cube["aspects"][aspect], numbers(&cube["measures"][measure]));
    for (label, cells) in numbers(&column["labels"]).zip(numbers(&cube["cells"])) {
        let label = match column["kind"].as_str() {
            Some("stack") => folded(data, label as usize),
            _ => data["texts"][label as usize].as_str().unwrap().into(),
        };
        *sums.entry(label).or_default() += figures.by_ref().take(cells as usize).sum::<u64>();
    }
    sums.retain(|_, sum| *sum > 0);
    sums
}

fn sums_in_report(args: &[&str], event: &str, aspect: &str, field: &str) -> BTreeMap<String, u64> {
    let report = evtrace(&[&["report", "--format", "json", "--event", event, "--by", aspect], args].concat());
    let report: Value = serde_json::from_slice(&report.stdout).unwrap();
    let row = |row: &Value| (row["key"][0].as_str().unwrap().into(), row[field].as_u64().unwrap());
    report["rows"].as_array().unwrap().iter().map(row).filter(|(_, sum)| *sum > 0).collect()
}

#[test]
fn every_aspect_has_the_sums_of_the_report() {
    let measures = [
        ("locks", "time", "blocked_ns"),
        ("waits", "time", "blocked_ns"),
        ("alloc", "bytes", "bytes"),
        ("alloc", "live", "live_bytes"),
        ("methods", "time", "self_ns"),
        ("compiler", "time", "time_ns"),
    ];
    for args in [&[RECORDED][..], &[RECORDED, OLDER, "--from", "5ms"]] {
        let data = data(args);
        for (event, measure, field) in measures {
            let aspects = data["cubes"][event]["aspects"].as_object().unwrap();
            for aspect in Aspect::ALL.iter().map(|aspect| aspect.name()).filter(|name| aspects.contains_key(*name)) {
                let expected = sums_in_report(args, event, aspect, field);
                assert!(!expected.is_empty(), "{args:?} {event} {aspect} {measure}");
                assert_eq!(sums_on_page(&data, event, aspect, measure), expected, "{args:?} {event} {aspect}");
            }
        }
        assert_eq!(sums_on_page(&data, "locks", "line", "waits"), sums_in_report(args, "locks", "line", "count"));
    }
}

#[test]
fn a_filter_leaves_out_the_sources_to_which_it_cannot_apply() {
    let data = data(&[RECORDED, "--lock-class", "java"]);
    assert_eq!(data["cubes"].as_object().unwrap().keys().collect::<Vec<_>>(), ["locks", "waits"]);
}

#[test]
fn a_failure_destroys_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let [page, trace] = ["app.html", "app.evt"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&page, "yesterday's").unwrap();
    fs::copy(RECORDED, &trace).unwrap();

    let missing = evtrace(&["html", &trace, "missing.evt", "-o", &page]);
    assert_eq!(missing.status.code(), Some(1));
    assert!(String::from_utf8(missing.stderr).unwrap().starts_with("evtrace: missing.evt: "));
    assert_eq!(evtrace(&["html", &trace, "-o", &trace]).status.code(), Some(2));
    assert_eq!(fs::read(&page).unwrap(), b"yesterday's");
    assert_eq!(fs::read(&trace).unwrap(), fs::read(RECORDED).unwrap());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}
