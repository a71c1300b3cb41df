//! Warns of a filter that matches no name, which is most likely a typo.

use evtrace_analysis::{Label, entry};
use evtrace_format::{Catalog, LockId, MethodId, ProcessId, StackId, ThreadId};
use evtrace_text::{Pattern, spell};

use super::Filters;
use super::input::is_name;
use crate::failure::tell;

/// A name is suggested if at least this much of the pattern is right.
const NEAR: f64 = 0.6;

impl Filters {
    /// `catalog` has all the traces.
    pub fn warn_of_unmatched(&self, catalog: &Catalog) {
        let all = |label: fn(u32, &Catalog) -> Label| {
            (1..).map(move |id| label(id, catalog)).take_while(|it| *it != Label::Unknown)
        };
        let threads = all(|id, catalog| Label::thread(ThreadId(id), catalog));
        let classes = all(|id, catalog| Label::lock_class(LockId(id), catalog));
        let names = all(|id, catalog| Label::lock_name(LockId(id), catalog));
        let methods = all(|id, catalog| Label::method(MethodId(id), catalog));
        let stacks = (1..).map(StackId).take_while(|&id| catalog.stack(id).is_some());
        let lines = stacks.flat_map(|id| Label::Stack(id).frames(catalog)).filter(|line| !line.is_placeholder());
        let is_in = |package: &str, it: Label| matches!(it, Label::Method(class, _) if entry::is_in(&class, package));
        for package in catalog.own_packages().iter().filter(|package| !methods.clone().any(|it| is_in(package, it))) {
            tell(&format!("warning: --app {package} matches no frame in the trace"));
        }
        let locks = all(|id, catalog| Label::lock(LockId(id), catalog)).chain(names.clone());
        for lock in self.lock.iter().filter(|given| !locks.clone().any(|label| is_name(given, &label, catalog))) {
            tell(&format!("warning: --lock {lock} is no lock in the trace; --by lock,lock-name lists them"));
        }
        let labels = (1..).map_while(|id| catalog.process(ProcessId(id))).flat_map(|process| &process.labels);
        for (key, value) in self.label.iter().filter(|&given| !labels.clone().any(|label| label == given)) {
            tell(&format!("warning: --label {key}={value} matches no recording; evtrace info shows their labels"));
        }

        let things =
            [("thread", threads.clone()), ("thread", threads), ("lock", classes), ("lock", names), ("frame", methods)];
        for ((flag, patterns), (thing, labels)) in self.patterns().into_iter().zip(things) {
            let is_matched = |pattern: &Pattern| {
                let matches = |label: Label| pattern.matches_label(&label, catalog);
                thing == "frame" && lines.clone().any(matches) || labels.clone().any(matches)
            };
            for pattern in patterns.iter().filter(|pattern| !is_matched(pattern)) {
                let name = nearest(&pattern.to_string(), labels.clone().map(|label| spell(&label, catalog)));
                let hint = name.map(|name| format!("; did you mean {name}?")).unwrap_or_default();
                tell(&format!("warning: {flag} {pattern} matches no {thing} in the trace{hint}"));
            }
        }
    }
}

/// The name with the part that is most like `pattern`, among the parts that start with a word.
fn nearest(pattern: &str, names: impl Iterator<Item = String>) -> Option<String> {
    let pattern = pattern.trim_matches(['^', '$', '*']).to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let later = name.match_indices(['.', '$', '-', '_', ' ']).map(|(index, _)| index + 1);
        let parts =
            later.chain([0]).map(|start| name[start..].chars().take(pattern.chars().count()).collect::<String>());
        parts.map(|part| strsim::normalized_damerau_levenshtein(&pattern, &part)).fold(0.0, f64::max)
    };
    let near = names.map(|name| (likeness(&name), name)).filter(|&(likeness, _)| likeness >= NEAR);
    near.min_by(|a, b| b.0.total_cmp(&a.0).then_with(|| (a.1.len(), &a.1).cmp(&(b.1.len(), &b.1))))
        .map(|(_, name)| name)
}
