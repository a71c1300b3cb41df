//! The sources that a recording asks for, held against those that a JVM has.

use std::fmt;

use super::one_of;
use crate::Source;

/// A set of sources. It is shown as `events=` takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Events(pub(crate) u32);

impl Events {
    /// Whether it has this source.
    pub fn has(self, source: Source) -> bool {
        self.0 & source as u32 != 0
    }

    pub(super) fn parse(list: &str) -> Result<Self, String> {
        let names: Vec<_> = Source::ALL.into_iter().map(|(_, name)| name).chain(["all"]).collect();
        let mut chosen = list.split('+').map(|word| one_of(word.trim(), &names)).collect::<Result<Vec<_>, _>>()?;
        if chosen.contains(&"steps") {
            chosen.extend(["locks", "waits"]);
        }
        let sources = Source::ALL.into_iter().filter(|(_, name)| chosen.contains(name) || chosen.contains(&"all"));
        Ok(Self(sources.map(|(source, _)| source as u32).sum()))
    }

    fn sources(self) -> impl Iterator<Item = Source> {
        Source::ALL.into_iter().map(|(source, _)| source).filter(move |&source| self.has(source))
    }

    /// Shows `start` each source, and fails with its first refusal. If every source is asked for, that means as many
    /// as the JVM has: a refused one is taken out instead, and the result has the refusals that are worth a warning.
    pub fn admit(&mut self, mut start: impl FnMut(Source) -> Result<(), String>) -> Result<Vec<String>, String> {
        let (mut wanted, mut warnings) = (self.sources().collect::<Vec<_>>(), Vec::new());
        let all = wanted.len() == Source::ALL.len();
        // Most JVMs lack these, and no other source should be started only to be stopped again.
        wanted.sort_by_key(|&source| source != Source::VmLocks);
        for source in wanted {
            match start(source) {
                Ok(()) => {}
                Err(refusal) if !all => return Err(refusal),
                Err(refusal) => {
                    self.0 &= !(source as u32);
                    warnings.extend((source != Source::VmLocks).then_some(refusal));
                }
            }
        }
        Ok(warnings)
    }
}

impl fmt::Display for Events {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.sources().map(|source| source.to_string()).collect::<Vec<_>>().join("+"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(settings: &str) -> (Events, Result<Vec<String>, String>) {
        let mut events = crate::config::Config::default().with(settings).unwrap().events;
        let result = events.admit(|source| match source {
            Source::VmLocks | Source::Alloc => Err(format!("no {source}")),
            _ => Ok(()),
        });
        (events, result)
    }

    #[test]
    fn a_source_that_was_named_is_refused() {
        assert_eq!(admit("events=locks+alloc").1, Err("no alloc".into()));
        assert_eq!(admit("events=alloc+vm-locks").1, Err("no vm-locks".into()));
        assert_eq!(admit("events=locks+methods").1, Ok(vec![]));
    }

    #[test]
    fn all_is_what_the_jvm_has() {
        let (events, warnings) = admit("events=all");
        assert_eq!(warnings, Ok(vec!["no alloc".into()]));
        assert_eq!(events.to_string(), "locks+waits+methods+compiler+steps");
    }
}
