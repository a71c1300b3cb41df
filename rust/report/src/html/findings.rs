//! The findings as the page has them. `page/data.js` has the same types.

use evtrace_analysis::{Aspect, Label, Row};
use evtrace_format::{Catalog, LockId, Nanos, ProcessId};
use evtrace_text::{Name, count, printable, ranked};
use foldhash::HashMap;
use serde_json::{Value, json};

use super::hangs::Placed;
use crate::findings::{Contention, Findings, Line, Members, Note, Sentence, Side, Word, spread};

/// The page explains this many locks and hangs, and counts the others.
pub const MOST_LOCKS: usize = 20;
const MOST_HANGS: usize = 100;

/// Like `json!` for one object, but it moves the values and does not copy them.
macro_rules! object {
    ($($key:ident: $value:expr),*) => { Value::from_iter([$((stringify!($key), Value::from($value))),*]) };
}

fn list<T>(items: impl IntoIterator<Item = T>, convert: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(convert).collect()
}

fn name(name: &Name) -> Value {
    object!(aspect: name.aspect.name(), text: printable(&name.text))
}

fn sentence(sentence: Sentence) -> Value {
    list(sentence.0, |word| match word {
        Word::Plain(text) => text.into(),
        Word::Figure(figure) => object!(figure: figure),
        Word::Name(own) => name(&own),
    })
}

fn side(Side { title, aspect, lines, rest, .. }: &Side) -> Value {
    let note = |note: &Note| object!(word: note.word, name: name(&note.name), time: note.time.0);
    let line = |line: &Line| object!(name: name(&line.name), time: line.time.0, notes: list(&line.notes, note));
    object!(title: *title, aspect: aspect.name(), lines: list(lines, line), rest: [rest.count, rest.time.0])
}

fn times(all: &[(Name, Nanos)]) -> Value {
    list(all, |(own, time)| object!(name: name(own), time: time.0))
}

/// The processes that have the locks of a group, the one with the most time first.
fn processes(members: &Members, of_locks: &HashMap<LockId, ProcessId>, catalog: &Catalog) -> Value {
    let mut sums = HashMap::<ProcessId, Nanos>::default();
    for (lock, time) in &members.all {
        *sums.entry(of_locks.get(lock).copied().unwrap_or_default()).or_default() += *time;
    }
    let rows = sums.into_iter().map(|(process, sums)| Row { key: vec![Label::Process(process)], sums }).collect();
    let rows = ranked(rows, &[Aspect::Process], catalog, |&time| time);
    times(&Vec::from_iter(rows.into_iter().map(|Row { mut key, sums }| (key.remove(0), sums))))
}

/// Their times count from `zero`.
pub fn hangs_to_json(all: &[Placed], zero: Nanos) -> Value {
    let step = |(step, lines): &(Sentence, Vec<Name>)| [sentence(step.clone()), list(lines, name)].into();
    list(all.iter().take(MOST_HANGS), |Placed { hang, process, locks, time, is_older, passes }| {
        object! {
            title: hang.title.as_str(), steps: list(&hang.steps, step), process: name(process),
            locks: list(locks, |lock| printable(&lock.text).into()),
            time: [time.start, time.end].map(|time| time.0.wrapping_sub(zero.0) as i64),
            is_older: *is_older, passes: *passes
        }
    })
}

/// `of_locks` has the process of each lock.
pub fn to_json(findings: &Findings, of_locks: &HashMap<LockId, ProcessId>, catalog: &Catalog) -> Value {
    let Findings { summary, contention, notable, rest, .. } = findings;
    let contention = list(contention, |lock @ Contention { members, waits, holds, why, .. }| {
        let mut own = name(&lock.name);
        own["by"] = name(if members.count == 1 { &members.hottest.0 } else { &lock.name });
        let holds = holds.map(|holds| holds.to_string());
        let waits = format!("{}: {}", count(waits.count, "wait"), spread(*waits));
        object! {
            name: own, site: lock.site.as_ref().map(name), kind: name(&lock.kind), time: lock.time.0,
            processes: processes(members, of_locks, catalog),
            sides: list(&lock.sides, side), lengths: list([waits].into_iter().chain(holds), Value::from),
            verdict: sentence(lock.verdict(summary.source).unwrap_or_default()), advice: lock.advice().map(sentence),
            remarks: list(lock.blame(summary.source).into_iter().chain(lock.remarks()), sentence),
            states: times(&why.states), handoffs: times(&why.handoffs), chained: lock.chained.map(|time| time.0),
            gain: json!(lock.gain), worth: lock.worth().map(sentence), no_gain: lock.no_gain.as_deref().map(printable)
        }
    });
    object! {
        grade: json!(summary.grade()), total: summary.total.0, pauses: summary.pauses("the blocked time"),
        warnings: summary.warnings(), idleness: summary.idleness(),
        contention: contention, notable: *notable, rest: [rest.count, rest.time.0]
    }
}
