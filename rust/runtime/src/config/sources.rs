//! Holds the sources that a recording asks for against those that a JVM has.

use std::fmt;

use super::{Config, SOURCES};

/// A source of events. It is shown by its name in `events=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// Lock contention.
    Locks,
    /// Waits for work.
    Waits,
    /// Contention on the JVM's own mutexes.
    VmLocks,
    /// Samples of allocations.
    Alloc,
    /// Samples of running methods.
    Methods,
    /// Compilations.
    Compiler,
}

impl Source {
    /// In the order of [`SOURCES`].
    const ALL: [Self; 6] = [Self::Locks, Self::Waits, Self::VmLocks, Self::Alloc, Self::Methods, Self::Compiler];
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(SOURCES[*self as usize])
    }
}

impl Config {
    /// Shows `start` each source that is asked for, and fails with its first refusal. With [`Self::all_events`],
    /// a refused source is taken out instead, and the result has the refusals that are worth a warning.
    pub fn admit(&mut self, mut start: impl FnMut(Source) -> Result<(), String>) -> Result<Vec<String>, String> {
        let (all, mut warnings) = (self.all_events(), Vec::new());
        let mut wanted: Vec<_> = Source::ALL.into_iter().zip(self.sources()).filter(|(_, on)| **on).collect();
        // Most JVMs lack these, and no other source should be started only to be stopped again.
        wanted.sort_by_key(|&(source, _)| source != Source::VmLocks);
        for (source, on) in wanted {
            match start(source) {
                Ok(()) => {}
                Err(refusal) if !all => return Err(refusal),
                Err(refusal) => {
                    *on = false;
                    warnings.extend((source != Source::VmLocks).then_some(refusal));
                }
            }
        }
        Ok(warnings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(settings: &str) -> (Config, Result<Vec<String>, String>) {
        let mut config = Config::default().with(settings).unwrap();
        let result = config.admit(|source| match source {
            Source::VmLocks | Source::Alloc => Err(format!("no {source}")),
            _ => Ok(()),
        });
        (config, result)
    }

    #[test]
    fn a_source_that_was_named_is_refused() {
        assert_eq!(admit("events=locks+alloc").1, Err("no alloc".into()));
        assert_eq!(admit("events=alloc+vm-locks").1, Err("no vm-locks".into()));
        assert_eq!(admit("events=locks+methods").1, Ok(vec![]));
    }

    #[test]
    fn all_is_what_the_jvm_has() {
        let (config, warnings) = admit("events=all");
        assert_eq!(warnings, Ok(vec!["no alloc".into()]));
        assert!(config.events.locks && config.vm_events.compiler);
        assert!(!config.vm_events.alloc && !config.vm_events.vm_locks);
    }
}
