//! Lock contention: who is blocked, and who holds the lock meanwhile.
//!
//! A lock gets a [`state::LockState`] when a thread first blocks on it. While it is *armed*, the VM
//! reports every acquisition and release; otherwise it reports none. A waiter arms the lock, and the
//! first release after which no wait is left unexplained disarms it. A very hot lock is also
//! disarmed for a while despite its waiters: it [rests](resting).

mod activity;
mod census;
mod engine;
mod fields;
mod gate;
mod haunts;
mod holding;
mod holdings;
pub mod layout;
mod leaks;
mod naming;
mod pacer;
mod pauses;
pub(crate) mod pools;
mod resting;
mod sampler;
mod scheduling;
mod shares;
mod starvation;
mod state;
mod table;
mod unseen;
mod vm_locks;
mod wait_table;
mod waiting;

pub(crate) use activity::{AbsentOwners, Wanted};
pub(crate) use engine::Contention;
use evtrace_format::{Lock, LockKind};
pub(crate) use gate::Time;
pub(crate) use haunts::Haunts;
pub(crate) use holding::Releases;
pub(crate) use scheduling::{QuotaWatch, Reading, Scheduling};
pub use shares::SharedRelease;
pub(crate) use state::LockState;
pub(crate) use table::LockTable;
pub use unseen::UnseenHold;
pub use vm_locks::NamedThread;
pub(crate) use vm_locks::VmLocks;
pub(crate) use wait_table::{OpenWait, WaitTable};
pub use waiting::{Attempt, Target};

use crate::intern::names;
use crate::vm::Object;

/// A tracked lock. It stays valid for as long as the lock's object lives, and is never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LockHandle(pub u32);

/// The way in which an object serves as a lock. One object may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LockRole {
    /// Its monitor.
    Monitor,
    /// It is a `java.util.concurrent` synchronizer, or a program's own lock.
    Synchronizer,
    /// It is a class, which one thread initialises while the others wait.
    Initialisation,
    /// Its monitor guards the linking and initialisation of a class.
    InitialisationMonitor,
    /// It is a [pool](pools), or the class of one that has only static methods.
    Pool,
}

/// How the class of such a lock begins. A front end that cannot tell the role gives it as the object's class.
const INITIALISATION: &str = "initialisation of ";

impl LockRole {
    /// The lock as reports show it, with the name that its object tells.
    fn describe(self, object: &dyn Object, serial: u64) -> Lock {
        let class = names::class(&object.class_name());
        let may_denote = matches!(self, Self::Monitor | Self::Pool) && class == "java.lang.Class";
        let denoted = may_denote.then(|| object.denoted_class()).flatten().map(|class| names::class(&class));
        let name = denoted.as_ref().map(|class| format!("{class}.class")).unwrap_or_default();
        let (kind, class) = match self {
            Self::Monitor => (LockKind::Monitor, class),
            Self::Synchronizer => (LockKind::Lock, class),
            Self::Pool => (LockKind::Pool, denoted.unwrap_or(class)),
            Self::Initialisation | Self::InitialisationMonitor => {
                (LockKind::Monitor, INITIALISATION.to_owned() + &class)
            }
        };
        Lock { serial, kind, class, name }
    }

    /// The same role, if the program's code may have a better name for the lock.
    fn if_unnamed(self, lock: &Lock) -> Option<Self> {
        (lock.name.is_empty() && !lock.class.starts_with(INITIALISATION)).then_some(self)
    }
}
