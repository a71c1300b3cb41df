//! The figures that a finding's text has, as data.

use evtrace_analysis::Spread;
use serde_json::{Value, json};

use crate::data::joined;
use crate::findings::{Contention, HoldCounts, Line, Note, Side};

/// The further columns of CSV, with their places in [`of`].
pub const COLUMNS: [(&str, &str); 10] = [
    ("waits", "/waits/count"),
    ("wait_p50_ns", "/waits/p50_ns"),
    ("wait_p99_ns", "/waits/p99_ns"),
    ("wait_max_ns", "/waits/max_ns"),
    ("holds", "/holds/count"),
    ("hold_p50_ns", "/holds/p50_ns"),
    ("hold_p99_ns", "/holds/p99_ns"),
    ("hold_max_ns", "/holds/max_ns"),
    ("holds_estimated", "/holds/estimated"),
    ("holds_begun_unseen", "/holds/begun_unseen"),
];

fn lengths(Spread { count, p50, p99, max }: Spread) -> Value {
    json!({ "count": count, "p50_ns": p50.0, "p99_ns": p99.0, "max_ns": max.0 })
}

fn side(Side { lines, rest, .. }: &Side) -> Value {
    let note = |Note { word, name, time }: &Note| json!({ "word": word, "name": *name.text, "blocked_ns": time.0 });
    let line = |Line { name, time, lengths: spread, is_estimate, notes }: &Line| {
        let notes = Vec::from_iter(notes.iter().map(note));
        let own = json!({ "name": *name.text, "blocked_ns": time.0, "is_estimate": is_estimate, "notes": notes });
        joined(own, lengths(*spread))
    };
    json!({ "rows": Vec::from_iter(lines.iter().map(line)), "unlisted": rest.count, "unlisted_ns": rest.time.0 })
}

pub fn of(group: &Contention) -> Value {
    let Contention { members, culprit, sides: [owners, waiters], .. } = group;
    let holds = group.holds.map(|HoldCounts { lengths: spread, begun_unseen, estimated }| {
        joined(lengths(spread), json!({ "estimated": estimated, "begun_unseen": begun_unseen }))
    });
    let client = culprit.as_ref().and_then(|culprit| culprit.client.as_ref());
    json!({
        "kind": *group.kind.text, "site": group.site.as_ref().map(|site| &*site.text),
        "culprit_ns": culprit.as_ref().map(|culprit| culprit.time.0), "on_behalf_of": client.map(|it| &*it.0.text),
        "hottest_lock": *members.hottest.0.text, "hottest_lock_ns": members.hottest.1.0,
        "hot_locks": members.hot.map_or(0, |hot| hot.0), "hot_locks_ns": members.hot.map_or(0, |hot| hot.1.0),
        "waking_ns": group.waking.map(|time| time.0),
        "owners_blocked_share": group.owners_blocked.map(|(blocked, held)| blocked.0 as f64 / held.0.max(1) as f64),
        "waits": lengths(group.waits), "holds": holds, "holding_code": side(owners), "waiting_code": side(waiters),
        "gain": group.gain, "no_gain": group.no_gain,
    })
}
