//! The findings as JSON or CSV.

use std::io::{self, Write};

use evtrace_analysis::{Error, Source, Traces};
use evtrace_format::Nanos;
use evtrace_text::Name;
use serde::Serialize;
use serde_json::{Value, json};

use super::overview::write_contention;
use super::{CONSEQUENCE, figures, write_hang};
use crate::data::write_csv;
use crate::findings::{Findings, Hang};
use crate::screen::caveats;
use crate::{Format, Report, Screen};

#[derive(Serialize)]
struct Entry<'a> {
    r#type: &'static str,
    lock: &'a str,
    locks: u64,
    blocked_ns: u64,
    culprit: Option<&'a str>,
    /// What only contention has.
    #[serde(flatten)]
    why: Option<Value>,
    #[serde(flatten)]
    figures: Option<Value>,
    text: String,
}

/// What the default report prints for something.
fn printed(write: impl FnOnce(&mut Screen) -> io::Result<()>) -> io::Result<String> {
    let mut text = Vec::new();
    write(&mut Screen::plain(&mut text))?;
    Ok(String::from_utf8_lossy(&text).trim_matches('\n').into())
}

fn hang<'a>(hang: &'a Hang, findings: &Findings) -> io::Result<Entry<'a>> {
    let time = hang.locks.iter().fold(Nanos::ZERO, |time, lock| time + findings.time_on(lock));
    let (lock, locks, culprit) = (hang.name.as_ref(), hang.locks.len() as u64, hang.culprit.as_ref().map(Name::as_ref));
    let text = printed(|out| write_hang(hang, out))?;
    Ok(Entry { r#type: hang.sort, lock, locks, blocked_ns: time.0, culprit, why: None, figures: None, text })
}

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let findings @ Findings { summary, contention, rest, .. } = &Findings::read(traces, report.source, report.top)?;
    let times = |all: &[(Name, Nanos)]| Value::from_iter(all.iter().map(|(name, time)| (&*name.text, time.0)));
    let contention = (1..).zip(contention).map(|(rank, group)| {
        Ok(Entry {
            r#type: if report.source == Source::Locks { "contention" } else { "waiting" },
            lock: &group.name.text,
            locks: group.members.count,
            blocked_ns: group.time.0,
            culprit: group.culprit.as_ref().map(|culprit| Name::as_ref(&culprit.name)),
            why: Some(json!({
                "gain": group.gain,
                "advice": group.advice().map(|advice| advice.to_string()),
                "owner_state_ns": times(&group.why.states), "handoff_cause_ns": times(&group.why.handoffs),
            })),
            figures: Some(figures::of(group)),
            text: printed(|out| write_contention(rank, group, summary, out))?,
        })
    });
    let entries: Vec<_> =
        summary.hangs.iter().map(|it| hang(it, findings)).chain(contention).collect::<Result<_, _>>()?;
    if report.format == Format::Csv {
        let rows = entries.iter().map(|it| {
            let further = figures::COLUMNS.map(|(_, place)| it.figures.as_ref()?.pointer(place)?.as_u64());
            let figures = [Some(it.locks), Some(it.blocked_ns)].into_iter().chain(further);
            let names = [it.r#type, it.lock, it.culprit.unwrap_or(""), &it.text];
            (names, figures.map(|figure| figure.map(|figure| figure.to_string()).unwrap_or_default()))
        });
        let heading = ["type", "lock", "culprit", "text", "locks", "blocked_ns"].into_iter();
        return Ok(write_csv(heading.chain(figures::COLUMNS.map(|(name, _)| name)), rows, out)?);
    }
    let warnings = [summary.warnings(), caveats(&summary.coverage, CONSEQUENCE)].concat();
    let mut all = json!({
        "total_ns": summary.total.0, "idle_ns": summary.idle.0, "unlisted_ns": rest.time.0,
        "waits": summary.waits, "sampled_ns": summary.sampled.0, "unlisted_locks": rest.count,
        "gc_pause_ns": summary.in_gc_pauses.0, "other_pause_ns": summary.in_other_pauses.0,
        "duration_ns": summary.coverage.duration.0, "warnings": warnings, "findings": entries,
    });
    summary.coverage.filters.iter().for_each(|filters| all["filters"] = json!(filters));
    super::add_operations(summary, &mut all);
    Ok(writeln!(out, "{all}")?)
}
