//! The sources of events. A new one is a module here, its lines in this file, and its events in the schema.
//!
//! A source adds its hooks to [`Recorder`](crate::Recorder). If it has state, it is an [`Engine`] too.

mod allocations;
mod cohorts;
pub mod compiler;
pub(crate) mod locks;
mod methods;
mod parks;
pub(crate) mod steps;
mod tallies;

use std::fmt;

use evtrace_format::{Event, Nanos};

use crate::TraceManager;
use crate::config::{Budget, Config};
use crate::mode::Mode;
use crate::vm::World;

/// A source of events. Its value is its bit in the [`Mode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Contention on the program's locks.
    Locks = 1,
    /// Waits for work.
    Waits = 2,
    /// Contention on the JVM's own mutexes.
    VmLocks = 16,
    /// Samples of allocations.
    Alloc = 32,
    /// Samples of running methods.
    Methods = 128,
    /// Compilations, their phases and their inlining decisions.
    Compiler = 64,
    /// What a prediction needs beside locks and waits, which it brings with it.
    Steps = 256,
}

impl Source {
    /// Each source, with its name in `events=`.
    pub(crate) const ALL: [(Self, &str); 7] = [
        (Self::Locks, "locks"),
        (Self::Waits, "waits"),
        (Self::VmLocks, "vm-locks"),
        (Self::Alloc, "alloc"),
        (Self::Methods, "methods"),
        (Self::Compiler, "compiler"),
        (Self::Steps, "steps"),
    ];
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Self::ALL.iter().filter(|(source, _)| source == self).try_for_each(|(_, name)| f.write_str(name))
    }
}

/// The sources' state.
pub(crate) struct Sources {
    pub locks: locks::LockTable,
    pub waits: locks::WaitTable,
    pub vm_locks: locks::VmLocks,
    pub absent_owners: locks::AbsentOwners,
    scheduling: locks::Scheduling,
    contention: locks::Contention,
    pools: locks::pools::Pools,
    parks: parks::Parks,
    steps: steps::Steps,
    allocations: allocations::Allocations,
    phase_names: compiler::PhaseNames,
    pub tallies: tallies::Tallies,
}

impl Sources {
    pub fn new(budget: &Budget) -> Self {
        Self {
            locks: locks::LockTable::new(budget.locks),
            waits: locks::WaitTable::new(budget),
            vm_locks: Default::default(),
            absent_owners: Default::default(),
            scheduling: Default::default(),
            contention: Default::default(),
            pools: Default::default(),
            parks: parks::Parks::new(budget.parks),
            steps: Default::default(),
            allocations: Default::default(),
            phase_names: Default::default(),
            tallies: Default::default(),
        }
    }

    pub fn engines(&self) -> [&dyn Engine; 6] {
        [&self.allocations, &methods::Methods, &self.contention, &self.pools, &self.parks, &self.steps]
    }
}

/// A source's part in the life of a recording. Each engine takes part in every one, and looks at the mode itself.
pub(crate) trait Engine {
    /// Forgets the last recording. The hooks are still off.
    fn reset(&self, _: &TraceManager, _: &Config) {}

    /// The hooks have just been switched on.
    fn start(&self, _: &TraceManager, _: &Config) -> Result<(), &'static str> {
        Ok(())
    }

    /// The program runs, and the recording has just started.
    fn start_late(&self, _: &TraceManager) {}

    /// The hooks have just been switched off: in a safepoint if there is a `world`, and otherwise after a failure.
    fn stop(&self, _: &TraceManager, _world: Option<&dyn World>) {}

    /// The events that would complete the recording at `time`. It can go on afterwards.
    fn unfinished(&self, _: &TraceManager, _: &dyn World, _: Mode, _time: Nanos) -> Vec<Event> {
        Vec::new()
    }

    /// What has happened, but would be noticed only later. The world is stopped, and these are not told again.
    fn overdue(&self, _: &TraceManager, _: Mode) -> Vec<Event> {
        Vec::new()
    }

    /// The holds and waits that a trace should have if the JVM is killed after `time`, as far as they are known
    /// without stopping it. Their order does not change while they do not.
    fn pending(&self, _: &TraceManager, _: Mode, _time: Nanos) -> Vec<Event> {
        Vec::new()
    }

    /// The events that say what is still going on at `time`, for a trace that may lack its start.
    fn restate(&self, _: &TraceManager, _: Mode, _time: Nanos) -> Vec<Event> {
        Vec::new()
    }

    /// The events that it writes whenever the writer has collected the threads' own.
    fn periodic(&self, _: &TraceManager, _: Mode, _time: Nanos) -> Vec<Event> {
        Vec::new()
    }

    /// Adds the interned ids that it keeps.
    fn add_ids(&self, _: &TraceManager, _: &mut Vec<u32>) {}

    /// How much memory it takes.
    fn bytes(&self, _: &TraceManager) -> usize {
        0
    }
}

/// A younger hold or wait is not [pending](Engine::pending). It falls into the last second, which a kill may cost.
const LASTING: Nanos = Nanos::millis(400);
