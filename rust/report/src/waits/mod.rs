//! The reports on blocking on locks, and on waits for work.

pub mod chains;
mod figures;
pub mod findings;
pub mod holds;
pub mod overview;
pub mod table;

use std::io::{self, Write};

use evtrace_analysis::{Source, Waited};
use evtrace_format::Nanos;
use evtrace_text::{count, duration, number, printable};
use serde_json::{Value, json};

use crate::Screen;
use crate::findings::{Grade, Hang, Rest, Stuck, Summary};
use crate::screen::BAD;
use crate::sheet::{Column, Unit};

/// What dropped events mean for a report on waits.
const CONSEQUENCE: &str = "waits are missing and more owners are [unknown]";

fn columns(summary: &Summary) -> Vec<Column<Waited>> {
    let heading = if summary.source == Source::Locks { "Blocked" } else { "Waited" };
    vec![
        Column::new("blocked_ns", heading, Unit::Time, |row: &Waited| row.time.0).with_share_of(summary.total.0),
        Column::new("count", "Waits", Unit::Count, |row| row.waits.count),
        Column::new("p50_ns", "p50", Unit::Time, |row: &Waited| row.waits.p50.0).optional(),
        Column::new("p99_ns", "p99", Unit::Time, |row: &Waited| row.waits.p99.0).optional(),
        Column::new("max_ns", "Max", Unit::Time, |row: &Waited| row.waits.max.0).optional(),
    ]
}

fn write_hang(hang: &Hang, out: &mut Screen) -> io::Result<()> {
    writeln!(out, "{}", out.paint(BAD, &format!("{}:", hang.title)))?;
    for (step, lines) in &hang.steps {
        writeln!(out, "  {}", printable(&step.to_string()))?;
        lines.iter().try_for_each(|line| writeln!(out, "      at {}", printable(&line.text)))?;
    }
    writeln!(out)
}

/// Says what hangs, how much waiting there was, and how far the figures can be trusted.
fn write_headline(summary: &Summary, out: &mut Screen) -> io::Result<()> {
    summary.hangs.iter().try_for_each(|hang| write_hang(hang, out))?;
    let (traced, total) = (duration(summary.coverage.duration), summary.total);
    let amount = format!("{} in {}, during {traced} of tracing", duration(total), count(summary.waits, "wait"));
    match summary.grade() {
        Grade::Unknown => writeln!(out, "The trace has no such waits."),
        Grade::None => writeln!(out, "No contention: no thread was blocked during {traced} of tracing."),
        Grade::Slight => writeln!(out, "No contention to speak of: threads were blocked for {amount}."),
        Grade::Notable if summary.source == Source::Locks => writeln!(out, "Threads were blocked for {amount}."),
        Grade::Notable => writeln!(out, "Threads waited for {amount}."),
    }?;
    if let Some(each) = summary.per_operation() {
        let operations = number(summary.coverage.operations.round() as u64);
        let each = if each < 100.0 { format!("{each:.2} ns") } else { duration(Nanos(each.round() as u64)) };
        writeln!(out, "That is {each} for each of the program's {operations} operations.")?;
    }
    for warning in summary.warnings() {
        writeln!(out, "{} {warning}", out.paint(BAD, "Warning:"))?;
    }
    summary.idleness().iter().try_for_each(|idleness| writeln!(out, "{idleness}"))?;
    if summary.sampled > Nanos::ZERO {
        writeln!(out, "For {}, the owner is estimated from samples.", summary.share(summary.sampled))?;
    }
    summary.pauses("all blocked time").iter().try_for_each(|pauses| writeln!(out, "{pauses}"))?;
    out.write_caveats(&summary.coverage, CONSEQUENCE)
}

/// Accounts for the things that are not shown.
fn write_rest(rest: Rest, thing: &str, summary: &Summary, out: &mut Screen) -> io::Result<()> {
    if rest.count == 0 {
        return Ok(());
    }
    let (things, time, share) = (count(rest.count, thing), duration(rest.time), summary.share(rest.time));
    writeln!(out, "\nNot shown: {things}, with {time} ({share}). See --top.")
}

/// Adds the program's operations to a report in JSON, if it has counted any.
fn add_operations(summary: &Summary, head: &mut Value) {
    if let Some(each) = summary.per_operation() {
        head["operations"] = json!(summary.coverage.operations.round() as u64);
        head["per_operation_ns"] = json!(each);
    }
}

/// What a report in JSON has before its rows, with one field of its own.
fn json_head(summary: &Summary, field: &str, value: Value) -> Value {
    let Summary { coverage, hangs, .. } = summary;
    let mut head = json!({
        "total_ns": summary.total.0,
        "dropped_events": coverage.dropped_events,
        "truncated": coverage.truncated,
        "sampled_ns": summary.sampled.0,
        "duration_ns": coverage.duration.0,
        "gc_pause_ns": summary.in_gc_pauses.0,
        "other_pause_ns": summary.in_other_pauses.0,
    });
    coverage.filters.iter().for_each(|filters| head["filters"] = json!(filters));
    add_operations(summary, &mut head);
    head[field] = value;
    let link = |Stuck { thread, lock, owner, line, stack }: &Stuck| {
        Value::from_iter([thread, lock, owner, line, stack].map(|name| (name.aspect.name(), name.as_ref())))
    };
    let cycles = hangs.iter().map(|hang| &hang.cycle).filter(|cycle| !cycle.is_empty());
    Some(summary.warnings()).filter(|all| !all.is_empty()).into_iter().for_each(|all| head["warnings"] = json!(all));
    head["deadlocks"] = cycles.map(|cycle| Value::from_iter(cycle.iter().map(link))).collect();
    head
}
