//! The findings as the page has them. `page/data.js` has the same types.

use evtrace_text::{Name, count, printable};
use serde_json::{Value, json};

use crate::findings::{Contention, Findings, Line, Note, Sentence, Side, Word, spread};

/// The page explains this many locks and hangs, and counts the others.
pub const MOST_LOCKS: usize = 20;
const MOST_HANGS: usize = 10;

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

pub fn to_json(Findings { summary, contention, notable, rest, .. }: &Findings) -> Value {
    let step = |(step, lines): &(Sentence, Vec<Name>)| [sentence(step.clone()), list(lines, name)].into();
    let hangs = list(
        summary.hangs.iter().take(MOST_HANGS),
        |it| object!(title: it.title.as_str(), steps: list(&it.steps, step)),
    );
    let contention = list(contention, |lock @ Contention { members, waits, .. }| {
        let mut own = name(&lock.name);
        own["by"] = name(if members.count == 1 { &members.hottest.0 } else { &lock.name });
        object! {
            name: own, site: lock.site.as_ref().map(name), kind: name(&lock.kind), time: lock.time.0,
            sides: list(&lock.sides, side),
            waits: format!("{}: {}", count(waits.count, "wait"), spread(*waits)),
            verdict: sentence(lock.verdict(summary.source).unwrap_or_default()),
            remarks: list(lock.remarks(), sentence), chained: lock.chained.map(|time| time.0)
        }
    });
    object! {
        grade: json!(summary.grade()), total: summary.total.0, pauses: summary.pauses("the blocked time"),
        warnings: summary.warnings(), idleness: summary.idleness(),
        hangs: hangs, hang_count: summary.hangs.len(),
        contention: contention, notable: *notable, rest: [rest.count, rest.time.0]
    }
}
