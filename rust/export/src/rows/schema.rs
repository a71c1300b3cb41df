//! The tables of the Parquet and JSON Lines exports. `docs/exports.md` describes each column.

use std::rc::Rc;

use evtrace_analysis::{Aspect, Source};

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
    Of(Source),
    Recordings,
}

impl Table {
    pub fn name(self) -> &'static str {
        match self {
            Self::Of(source) => source.name(),
            Self::Recordings => "recordings",
        }
    }

    /// Those that it has columns for, after its own. Both tables of waits have the same, and so have those of samples.
    pub fn aspects(self) -> Vec<Aspect> {
        let source = match self {
            Self::Of(Source::Locks | Source::Waits) => Source::Locks,
            Self::Of(Source::Alloc | Source::Methods) => Source::Methods,
            Self::Of(Source::Compiler) | Self::Recordings => return Vec::new(),
        };
        source.aspects().filter(|&aspect| aspect != Aspect::Process).collect()
    }

    /// In the order of a row's cells: those of every table, the table's own, and then its aspects.
    pub fn columns(self) -> Vec<(String, Type)> {
        use Type::{Flag, Integer, Real, Text, Time};
        let common = [("host", Text), ("recording", Text), ("process", Text), ("time", Time), ("time_ns", Integer)];
        let own: &[(&str, Type)] = match self {
            Self::Of(Source::Locks | Source::Waits) => &[
                ("wait", Integer),
                ("wait_ns", Integer),
                ("outcome", Text),
                ("blocked_ns", Integer),
                ("sampled_ns", Integer),
            ],
            Self::Of(Source::Alloc) => &[
                ("class", Text),
                ("size", Integer),
                ("in_tlab", Flag),
                ("objects", Real),
                ("bytes", Integer),
                ("live_bytes", Integer),
                ("untracked_bytes", Integer),
                ("survivor_bytes", Integer),
                ("recent_bytes", Integer),
            ],
            Self::Of(Source::Methods) => &[("samples", Integer), ("self_ns", Integer)],
            Self::Of(Source::Compiler) => &[
                ("compiler", Text),
                ("tier", Integer),
                ("method", Text),
                ("osr", Flag),
                ("succeeded", Flag),
                ("failure", Text),
                ("duration_ns", Integer),
            ],
            Self::Recordings => &[
                ("duration_ns", Integer),
                ("pid", Integer),
                ("program", Text),
                ("jvm", Text),
                ("settings", Text),
                ("dropped_events", Integer),
                ("truncated", Flag),
                ("filters", Text),
            ],
        };
        let own = common.iter().chain(own).map(|&(name, kind)| (name.into(), kind));
        own.chain(self.aspects().iter().map(|aspect| (aspect.name().replace('-', "_"), Text))).collect()
    }
}
