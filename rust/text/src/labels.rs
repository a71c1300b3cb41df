//! The spelling of labels, and the order of rows, which depends on it.

use std::rc::Rc;

use evtrace_analysis::{Aspect, Label, Row};
use evtrace_format::{Catalog, Frame, Method, MethodId, Process};
use foldhash::HashMap;

/// A label, with its spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// What it is a label for.
    pub aspect: Aspect,
    /// The label.
    pub label: Label,
    /// As [`spell`] gives it.
    pub text: Rc<str>,
}

impl Name {
    /// Spells a label.
    pub fn new(aspect: Aspect, label: Label, catalog: &Catalog) -> Self {
        Self { aspect, text: spell(&label, catalog).into(), label }
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// A label as reports have it. It may have any characters of the traced program: see [`printable`].
pub fn spell(label: &Label, catalog: &Catalog) -> String {
    match label {
        Label::Unknown => "[unknown]".into(),
        Label::Handoff => "[handoff]".into(),
        Label::Nobody => "[nobody]".into(),
        Label::Leaked => "[leaked]".into(),
        Label::Creating => "[creating]".into(),
        Label::NoCaller => "[none]".into(),
        Label::NoPhase => "[other]".into(),
        Label::Truncated => "[truncated]".into(),
        Label::Class(name) | Label::Thread(name) | Label::Name(name) | Label::Lock(name, _, 0) => (**name).into(),
        Label::Lock(class, ..=1, serial) => format!("{class}#{serial}"),
        Label::Lock(class, trace, serial) => format!("{class}#{trace}.{serial}"),
        Label::Kind(kind) => kind.name().into(),
        Label::VmMutex => "vm".into(),
        Label::Cause(cause) => cause.name().into(),
        Label::State(state) => state.name().into(),
        Label::Tier(tier) => tier.to_string(),
        Label::Method(class, name) => qualified(class, name),
        Label::Line(frame) => line(*frame, catalog),
        Label::Call(frame, callee) => format!("{} in {}", line(*frame, catalog), method(*callee, catalog)),
        Label::Stack(_) => {
            label.frames(catalog).iter().map(|frame| spell_frame(frame, catalog)).collect::<Vec<_>>().join(";")
        }
        // The trace tells a process from one with the same id on another host.
        Label::Process(id) => {
            let Some(Process { program, pid, trace, labels, .. }) = catalog.process(*id) else {
                return unknown(catalog);
            };
            let labels: String = labels.iter().map(|(key, value)| format!(", {key}={value}")).collect();
            let comma = if trace.is_empty() { "" } else { ", " };
            format!("{program} (pid {pid}{comma}{trace}{labels})").trim_start().into()
        }
    }
}

/// One of [`Label::frames`], as in a folded stack: `pkg.Class.method:12`.
pub fn spell_frame(label: &Label, catalog: &Catalog) -> String {
    let Label::Line(frame) = label else { return spell(label, catalog) };
    format!("{}:{}", method(frame.method, catalog), frame.line)
}

fn unknown(catalog: &Catalog) -> String {
    spell(&Label::Unknown, catalog)
}

fn qualified(class: &str, name: &str) -> String {
    if class.is_empty() { name.into() } else { [class, name].join(".") }
}

fn method(id: MethodId, catalog: &Catalog) -> String {
    catalog.method(id).map_or_else(|| unknown(catalog), |method| qualified(&method.class, &method.name))
}

/// As in a Java stack trace.
fn line(frame: Frame, catalog: &Catalog) -> String {
    let Some(Method { class, name, file }) = catalog.method(frame.method) else { return unknown(catalog) };
    match (file.as_str(), frame.line) {
        ("", _) => format!("{class}.{name}(Unknown Source)"),
        (_, 0) => format!("{class}.{name}({file})"),
        (_, line) => format!("{class}.{name}({file}:{line})"),
    }
}

/// Spells rows, and puts the largest first. Ties go by the spelling. `aspects` repeat if the keys are longer.
pub fn ranked<S, N: Ord>(
    rows: Vec<Row<S>>,
    aspects: &[Aspect],
    catalog: &Catalog,
    size: impl Fn(&S) -> N,
) -> Vec<Row<S, Name>> {
    let mut texts = HashMap::<Label, Rc<str>>::default();
    let mut name = |(label, &aspect): (Label, &Aspect)| {
        let text = texts.entry(label.clone()).or_insert_with(|| spell(&label, catalog).into());
        Name { aspect, text: Rc::clone(text), label }
    };
    let row =
        |Row { key, sums }| Row { key: key.into_iter().zip(aspects.iter().cycle()).map(&mut name).collect(), sums };
    let mut rows: Vec<Row<S, Name>> = rows.into_iter().map(row).collect();
    rows.sort_unstable_by(|a, b| {
        let [first, second] = [a, b].map(|row| row.key.iter().map(|name| &name.text));
        size(&b.sums).cmp(&size(&a.sums)).then_with(|| first.cmp(second))
    });
    rows
}

/// Escapes whatever could break a line or steer a terminal. Names come from the traced program.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}
