//! What keeps runs from being compared.

use std::collections::{BTreeMap, BTreeSet};

use evtrace_analysis::Run;

/// These only decide what is kept. What a run has lost is told apart from this.
const HARMLESS: [&str; 4] = ["memory", "maxsize", "maxage", "period"];

/// One line names no more traces than this.
const MOST_NAMES: usize = 20;

/// Each name once, as in `a.evt, b.evt`.
pub fn list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names = indexmap::IndexSet::<String>::from_iter(names.into_iter().map(|name| name.as_ref().into()));
    let shown = Vec::from_iter(names.iter().take(MOST_NAMES).map(String::as_str)).join(", ");
    if names.len() > MOST_NAMES { format!("{shown} and {} more", names.len() - MOST_NAMES) } else { shown }
}

/// The settings that shape a run's figures, and its JVM if that counts.
fn conditions<R>(run: &Run<R>, with_jvm: bool) -> BTreeSet<&str> {
    let matters = |setting: &&str| setting.split_once('=').is_some_and(|(key, _)| !HARMLESS.contains(&key));
    run.info.settings.split(',').filter(matters).chain(with_jvm.then_some(run.info.jvm.as_str())).collect()
}

/// Names the runs that were not recorded like most, as in `b.evt (precision=exact), unlike a.evt (precision=adaptive)`.
pub fn odd_ones<'a, R: 'a>(runs: impl Iterator<Item = &'a Run<R>>, with_jvm: bool) -> Option<String> {
    let mut kinds = BTreeMap::<_, Vec<&str>>::new();
    runs.for_each(|run| kinds.entry(conditions(run, with_jvm)).or_default().push(&run.trace));
    let (usual, traces) = kinds.iter().min_by_key(|(_, traces)| std::cmp::Reverse(traces.len()))?;
    let odd = Vec::from_iter(kinds.iter().filter(|(kind, _)| *kind != usual));
    let named = |trace: &str, own: Vec<&&str>| match own.is_empty() {
        true => trace.into(),
        false => format!("{trace} ({})", list(own)),
    };
    let each =
        odd.iter().flat_map(|(kind, all)| all.iter().map(|trace| named(trace, kind.difference(usual).collect())));
    let lacked = odd.iter().flat_map(|(kind, _)| usual.difference(kind)).collect();
    (!odd.is_empty()).then(|| format!("{}, unlike {}", list(each), named(traces[0], lacked)))
}
