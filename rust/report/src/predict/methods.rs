//! Finds the method that a person means.

use evtrace_analysis::Label;
use evtrace_format::Catalog;
use evtrace_text::{Pattern, spell};

/// So many names are offered in a refusal.
const OFFERED: usize = 3;

/// Without a line, and with a dot for each of the ways to join names.
fn plain(name: &str) -> String {
    let name = name.split('(').next().unwrap_or_default().trim();
    let name = name.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()).map_or(name, |(name, _)| name);
    name.replace("::", ".").replace(['$', '#', '/'], ".")
}

/// The one of the `known` methods that has this name, or else whose name ends so. Otherwise it is a pattern, as
/// the filters take them, and stands for all that it matches.
pub fn find(given: &str, known: &[Label], catalog: &Catalog) -> Result<Vec<Label>, String> {
    let (wanted, mut known) = (plain(given), Vec::from_iter(known.iter().map(|it| (spell(it, catalog), it))));
    known.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    let those = |test: &dyn Fn(&str) -> bool| Vec::from_iter(known.iter().filter(|(name, _)| test(name)));
    let list = |some: &[&(String, _)]| Vec::from_iter(some.iter().take(OFFERED).map(|it| it.0.as_str())).join(" or ");
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|name| name == given, &|name| plain(name) == wanted, &|name| plain(name).ends_with(&format!(".{wanted}"))];
    match tests.into_iter().map(those).find(|found| !found.is_empty()).as_deref() {
        Some([(_, method)]) => Ok(vec![(*method).clone()]),
        Some(several) => Err(format!("{given} could mean {}; give more of its name", list(several))),
        None => {
            let pattern = Pattern::from(given);
            let matches = known.iter().map(|&(_, method)| method).filter(|it| pattern.matches_label(it, catalog));
            if let matches @ [_, ..] = &Vec::from_iter(matches.cloned())[..] {
                return Ok(matches.into());
            }
            let last = |name: &str| name.rsplit('.').next().map(str::to_lowercase);
            let hint = match &those(&|name| last(name) == last(&wanted))[..] {
                [] => {
                    "a lock is recorded from its first waiter on, and without --shorten the methods are listed".into()
                }
                alike => format!("did you mean {}?", list(alike)),
            };
            Err(format!("no prediction: no recorded hold has {given} in its owner's stack; {hint}"))
        }
    }
}
