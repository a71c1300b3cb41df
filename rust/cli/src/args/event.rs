//! The sources of events, and the aspects that each has.

use clap::ValueEnum;
use evtrace_analysis::{Allocations, Aspect, Compilations, Methods};

use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
pub enum Event {
    /// Blocking on locks, those of the JVM itself included
    Locks,
    /// Waits for work
    Waits,
    /// Allocations, and what of them lives
    Alloc,
    /// The methods that ran
    Methods,
    /// Just-in-time compilations
    Compiler,
}

impl Event {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    /// What JSON, CSV and comparisons go by, unless they are told otherwise.
    pub fn default_aspects(self) -> &'static [Aspect] {
        match self {
            Self::Locks | Self::Waits => &[Aspect::LockClass, Aspect::Method, Aspect::OwnerMethod],
            Self::Alloc => &[Aspect::Class, Aspect::Method],
            Self::Methods => &[Aspect::Method],
            Self::Compiler => &[Aspect::Compiler, Aspect::Method],
        }
    }

    /// Refuses an aspect that it does not have.
    pub fn check_aspects(self, aspects: &[Aspect]) -> Result<(), Failure> {
        let fits = |aspect: &Aspect| match self {
            Self::Locks => aspect.is_about_waits(),
            Self::Waits => aspect.is_about_waits() && !aspect.is_about_root(),
            Self::Alloc => Allocations::ASPECTS.contains(aspect),
            Self::Methods => Methods::ASPECTS.contains(aspect),
            Self::Compiler => Compilations::ASPECTS.contains(aspect),
        };
        let Some(misfit) = aspects.iter().find(|aspect| !fits(aspect)) else { return Ok(()) };
        let known: Vec<_> = Aspect::ALL.iter().filter(|(_, aspect)| fits(aspect)).map(|&(name, _)| name).collect();
        let (event, misfit, known) = (self.name(), misfit.name(), known.join(", "));
        Err(Failure::Usage(format!("--event {event} has no aspect {misfit}; its aspects are {known}")))
    }
}
