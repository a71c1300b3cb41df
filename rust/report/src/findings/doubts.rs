//! What a reader must know before trusting the blame.

use evtrace_analysis::{Blocked, Owner, Share};
use evtrace_format::{Catalog, Cause, Nanos, Outcome};
use evtrace_text::{count, duration, percent};

use super::Summary;

/// Why some blocked time has no owner.
#[derive(Clone, Copy)]
enum Reason {
    Untracked,
    Unfinished,
    Stackless,
    Linking,
    Unseen,
}

const REASONS: [Reason; 5] =
    [Reason::Untracked, Reason::Unfinished, Reason::Stackless, Reason::Linking, Reason::Unseen];

const MORE_MEMORY: &str = "Record with a larger memory= setting";

/// What the trace does not tell of the waits for locks.
#[derive(Clone, Debug, Default)]
pub struct Doubts {
    /// The time whose owner's code is unknown, for each reason.
    unknown: [Nanos; REASONS.len()],
    untracked_waits: u64,
}

impl Doubts {
    /// Takes a share whose owner has no stack.
    pub(super) fn add(&mut self, wait: &Blocked, share: &Share, catalog: &Catalog) {
        let Owner::Thread(thread, _) = share.owner else { return };
        let reason = match catalog.lock(wait.lock) {
            _ if wait.cause != Cause::Lock => return,
            Some(lock) if lock.is_vm_lock() && thread.is_known() => return,
            Some(lock) if lock.serial == 0 => {
                self.untracked_waits += 1;
                Reason::Untracked
            }
            _ if thread.is_known() => Reason::Stackless,
            _ if wait.outcome == Outcome::Unfinished => Reason::Unfinished,
            Some(lock) if lock.class.starts_with("initialisation of ") => Reason::Linking,
            _ => Reason::Unseen,
        };
        self.unknown[reason as usize] += share.time;
    }
}

impl Summary {
    /// Each is a sentence or two, on a gap in the trace and what to do about it.
    pub fn warnings(&self) -> Vec<String> {
        let (Self { doubts, coverage, total, .. }, mut warnings) = (self, Vec::new());
        let unknown = doubts.unknown.iter().fold(Nanos::ZERO, |sum, &time| sum + time);
        if let Some(reason) = REASONS.into_iter().max_by_key(|&reason| doubts.unknown[reason as usize])
            && unknown.0 > total.0 / 20
        {
            let (cause, remedy) = self.explain(reason);
            let share = percent(unknown, *total);
            warnings
                .push(format!("For {share} of all blocked time, the owner's code is [unknown]: {cause}. {remedy}."));
        }
        if let Some((walking, span)) = coverage.disturbance {
            warnings.push(format!(
                "precision=exact disturbed the program: owners spent {} of {} on taking their stacks. That slows them, \
                 and adds to [handoff]. Record without it for the true shares.",
                duration(walking),
                duration(span)
            ));
        }
        if doubts.untracked_waits > 0 {
            let waits = count(doubts.untracked_waits, "wait");
            warnings.push(format!("The tracer had no room to follow the locks of {waits}. {MORE_MEMORY}."));
        }
        if coverage.dropped_names > 0 {
            let names = count(coverage.dropped_names, "name");
            warnings.push(format!("The tracer had no room for {names} of threads, stacks and locks. {MORE_MEMORY}."));
        }
        warnings
    }

    fn explain(&self, reason: Reason) -> (&'static str, &'static str) {
        match reason {
            Reason::Untracked => ("the tracer had no room for so many contended locks", MORE_MEMORY),
            _ if self.coverage.dropped_events > 0 => ("the tracer dropped events", MORE_MEMORY),
            _ if self.coverage.dropped_names > 0 => ("the tracer had no room for all stacks", MORE_MEMORY),
            Reason::Unfinished if self.coverage.truncated => {
                ("the trace ends before those holds do", "Stop or dump the recording before the JVM is killed")
            }
            Reason::Unfinished => (
                "the recording ended before those holds did, and their owners could not be found",
                "Record until they end, and from before they begin",
            ),
            Reason::Stackless => (
                "those owners had no Java stack, as a thread that ends, or it could not be taken",
                "See --by lock-name,owner for their threads",
            ),
            Reason::Linking => (
                "the JVM held those locks itself, to link classes, which the agent cannot follow",
                "The waiting code shows what needed the classes; a patched JDK shows their names and owners",
            ),
            Reason::Unseen => (
                "those locks were let go where the tracer has no hook, as in a method that ran before the agent came",
                "Trace from the JVM's start, or on a patched JDK",
            ),
        }
    }
}
