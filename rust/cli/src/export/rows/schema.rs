//! The tables of the Parquet and JSON Lines exports. `docs/exports.md` describes each column.

use std::rc::Rc;

use evtrace_analysis::Aspect;

use crate::args::Event;

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    Integer,
    Real,
    Flag,
    Time,
}

#[derive(Clone)]
pub enum Cell {
    Text(Rc<str>),
    Integer(u64),
    Real(f64),
    Flag(bool),
    /// In nanoseconds since 1970.
    Time(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Of(Event),
    Recordings,
}

pub const WAIT_ASPECTS: &[Aspect] = &[
    Aspect::Lock,
    Aspect::LockClass,
    Aspect::Kind,
    Aspect::Thread,
    Aspect::ThreadGroup,
    Aspect::Method,
    Aspect::Line,
    Aspect::Caller,
    Aspect::Stack,
    Aspect::Owner,
    Aspect::OwnerMethod,
    Aspect::OwnerLine,
    Aspect::OwnerCaller,
    Aspect::OwnerStack,
    Aspect::OwnerActivity,
    Aspect::OwnerActivityLine,
    Aspect::RootOwner,
    Aspect::RootOwnerMethod,
    Aspect::RootOwnerStack,
];

pub const SAMPLE_ASPECTS: &[Aspect] =
    &[Aspect::Thread, Aspect::ThreadGroup, Aspect::Method, Aspect::Line, Aspect::Caller, Aspect::Stack];

impl Table {
    pub fn name(self) -> String {
        match self {
            Self::Of(event) => event.name(),
            Self::Recordings => "recordings".into(),
        }
    }

    /// In the order of a row's cells: those of every table, the table's own, and then its aspects.
    pub fn columns(self) -> Vec<(String, Type)> {
        use Type::{Flag, Integer, Real, Text, Time};
        let common = [("host", Text), ("recording", Text), ("process", Text), ("time", Time), ("time_ns", Integer)];
        let (own, aspects): (&[(&str, Type)], &[Aspect]) = match self {
            Self::Of(Event::Locks | Event::Waits) => (
                &[
                    ("wait", Integer),
                    ("wait_ns", Integer),
                    ("outcome", Text),
                    ("blocked_ns", Integer),
                    ("sampled_ns", Integer),
                ],
                WAIT_ASPECTS,
            ),
            Self::Of(Event::Alloc) => (
                &[
                    ("class", Text),
                    ("size", Integer),
                    ("in_tlab", Flag),
                    ("objects", Real),
                    ("bytes", Integer),
                    ("live_bytes", Integer),
                    ("untracked_bytes", Integer),
                ],
                SAMPLE_ASPECTS,
            ),
            Self::Of(Event::Methods) => (&[("samples", Integer), ("self_ns", Integer)], SAMPLE_ASPECTS),
            Self::Of(Event::Compiler) => (
                &[
                    ("compiler", Text),
                    ("tier", Integer),
                    ("method", Text),
                    ("osr", Flag),
                    ("succeeded", Flag),
                    ("failure", Text),
                    ("duration_ns", Integer),
                ],
                &[],
            ),
            Self::Recordings => (
                &[
                    ("duration_ns", Integer),
                    ("pid", Integer),
                    ("program", Text),
                    ("jvm", Text),
                    ("settings", Text),
                    ("dropped_events", Integer),
                    ("truncated", Flag),
                    ("filters", Text),
                ],
                &[],
            ),
        };
        let own = common.iter().chain(own).map(|&(name, kind)| (name.into(), kind));
        own.chain(aspects.iter().map(|aspect| (aspect.name().replace('-', "_"), Text))).collect()
    }
}
