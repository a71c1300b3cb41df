//! The findings as the page has them. `page/data.js` has the same types.

use evtrace_text::{Name, count, printable};
use serde_json::{Value, json};

use crate::findings::{Contention, Findings, Hang, Line, Note, Sentence, Side, Word, spread};

/// The page explains this many locks and hangs, and counts the others.
pub const MOST_LOCKS: usize = 100;
const MOST_HANGS: usize = 10;

fn name(name: &Name) -> Value {
    json!({ "aspect": name.aspect.name(), "text": printable(&name.text) })
}

fn sentence(sentence: Sentence) -> Value {
    let word = |word: &Word| match word {
        Word::Plain(text) => json!(text),
        Word::Figure(figure) => json!({ "figure": figure }),
        Word::Name(own) => name(own),
    };
    sentence.0.iter().map(word).collect()
}

fn side(Side { title, aspect, lines, rest }: &Side) -> Value {
    let note =
        |Note { word, name: own, time }: &Note| json!({ "word": word, "name": name(own), "time": time.map(|it| it.0) });
    let lines = lines.iter().map(|Line { row, notes }| {
        json!({ "name": name(&row.key[0]), "time": row.sums.time.0, "notes": Value::from_iter(notes.iter().map(note)) })
    });
    json!({ "title": title, "aspect": aspect.name(), "lines": Value::from_iter(lines), "rest": [rest.count, rest.time.0] })
}

pub fn to_json(Findings { summary, contention, notable, rest }: &Findings) -> Value {
    let hang = |hang: &Hang| {
        let steps = hang.steps().map(|(step, place)| json!([sentence(step), name(place)]));
        json!({ "title": hang.title(), "steps": Value::from_iter(steps) })
    };
    let lock = |lock: &Contention| {
        json!({
            "name": name(&lock.name),
            "kind": name(&lock.kind),
            "time": lock.waited.time.0,
            "waits": format!("{}: {}", count(lock.waited.waits.count, "wait"), spread(lock.waited.waits)),
            "verdict": sentence(lock.verdict(summary.source).unwrap_or_default()),
            "remarks": Value::from_iter(lock.remarks().into_iter().map(sentence)),
            "chained": lock.chained.map(|time| time.0),
            "sides": lock.sides.each_ref().map(side),
        })
    };
    json!({
        "grade": summary.grade(),
        "total": summary.total.0,
        "pauses": summary.pauses("the blocked time"),
        "hangs": Value::from_iter(summary.hangs.iter().take(MOST_HANGS).map(hang)),
        "hang_count": summary.hangs.len(),
        "contention": Value::from_iter(contention.iter().map(lock)),
        "notable": notable,
        "rest": [rest.count, rest.time.0],
    })
}
