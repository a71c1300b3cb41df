//! Warns of a filter that matches no name, which is most likely a typo.

use evtrace_analysis::{Filter, Pattern, names};
use evtrace_format::{Catalog, LockId, MethodId, StackId, ThreadId};

use crate::failure::tell;

/// A name is suggested if at least this much of the pattern is right.
const NEAR: f64 = 0.6;

/// `catalog` has all the traces.
pub fn warn_of_unmatched(filter: &Filter, catalog: &Catalog) {
    let threads = || (1..).map_while(|id| names::thread(catalog, ThreadId(id)));
    let classes = || (1..).map_while(|id| catalog.lock(LockId(id))).map(|lock| lock.class.clone());
    let methods = || (1..).map_while(|id| names::method_of(catalog, MethodId(id)));
    let frames = || (1..).map_while(|id| catalog.stack(StackId(id))).flat_map(|stack| &stack.frames);

    for (flag, patterns) in [("--thread", &filter.threads), ("--owner", &filter.owners)] {
        patterns.iter().for_each(|pattern| check(flag, pattern, "thread", threads));
    }
    filter.lock_classes.iter().for_each(|pattern| check("--lock-class", pattern, "lock", classes));
    for pattern in filter.frames.iter().filter(|pattern| !frames().any(|&frame| pattern.matches_frame(frame, catalog)))
    {
        check("--frame", pattern, "frame", methods);
    }
}

fn check<I: Iterator<Item = String>>(flag: &str, pattern: &Pattern, thing: &str, names: impl Fn() -> I) {
    if !names().any(|name| pattern.matches(&name)) {
        let hint = nearest(&pattern.to_string(), names()).map(|name| format!("; did you mean {name}?"));
        tell(&format!("warning: {flag} {pattern} matches no {thing} in the trace{}", hint.unwrap_or_default()));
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
