//! Places the times of each recording on the page's one axis.

use std::ops::Range;

use evtrace_analysis::{Filter, Moment, Traces, Window};
use evtrace_format::series::PartName;
use evtrace_format::{Catalog, ChunkInfo, Nanos};

/// On the wall clock, a time on the page counts from 1970. Otherwise all recordings begin at zero, as for `--from 30s`.
pub struct Clock {
    pub is_wall: bool,
    pub filter: Filter,
    /// When the current recording begins, on its own clock.
    pub start: Nanos,
    window: Window,
}

impl Clock {
    /// The traces of a folder belong together, and so does what lies between two dates.
    pub fn of(traces: &Traces) -> Self {
        let is_date = |end: Option<Moment>| matches!(end, Some(Moment::Wall(_)));
        let is_wall = is_date(traces.filter.from)
            || is_date(traces.filter.to)
            || traces.paths.iter().any(|path| path.is_dir() || PartName::of(path).is_some());
        Self { is_wall, filter: traces.filter.clone(), start: Nanos::ZERO, window: Window::default() }
    }

    pub fn start_recording(&mut self, info: &ChunkInfo) {
        (self.start, self.window) = (info.start, self.filter.window(info));
    }

    /// A time of the current recording, on the page.
    #[inline]
    pub fn place(&self, time: Nanos, catalog: &Catalog) -> Nanos {
        if self.is_wall { Nanos(time.0.saturating_add_signed(catalog.wall_offset(time))) } else { time - self.start }
    }

    /// The first instant that passes the filter, in the stretch that `time` is in.
    pub fn passes_from(&mut self, time: Nanos, catalog: &Catalog) -> Nanos {
        self.window.at(time, catalog).start
    }

    /// What passes the filter of some time, on the page. It is in several parts if the machine's clock was set.
    pub fn stretches(&mut self, time: Range<Nanos>, catalog: &Catalog) -> Vec<Range<Nanos>> {
        let cuts = catalog.wall_offsets().iter().map(|&(since, _)| since).filter(|cut| time.contains(cut));
        let ends = Vec::from_iter([time.start].into_iter().chain(cuts).chain([time.end]));
        let stretch = |ends: &[Nanos]| {
            let passing = self.window.at(ends[1] - Nanos(1), catalog);
            let (start, end) = (passing.start.max(ends[0]), passing.end.min(ends[1]));
            let placed = self.place(start, catalog);
            (start < end).then(|| placed..placed + (end - start))
        };
        ends.windows(2).filter_map(stretch).collect()
    }
}
