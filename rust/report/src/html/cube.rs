//! Sums of one source of events, by all of its aspects and by slices of time, in bounded memory.

use std::ops::Range;
use std::rc::Rc;

use evtrace_analysis::{Aspect, Counted, Numbering, Source, Whose};
use evtrace_format::{Nanos, ProcessId};
use foldhash::HashMap;
use serde::Serialize;

use super::labels::{LabelId, number};

const MOST_SLICES: u64 = 500;

/// In nanoseconds.
pub const DAY: u64 = 86_400_000_000_000;

/// Its [`hull`] with any range is that range.
pub const NO_TIME: Range<Nanos> = Nanos(u64::MAX)..Nanos::ZERO;

/// With more cells than this, half of them are merged away.
const MOST_CELLS: usize = 1 << 20;

/// The measure that counts the waits which reach into a slice from before.
pub const CARRIED: &str = "carried";

/// What the labels of a column are.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    Stack,
    Chain,
    Length,
}

#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub kind: Kind,
    /// Whether no merge has yet moved anything from one of its labels to another.
    pub is_exact: bool,
}

impl Column {
    pub fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, is_exact: true }
    }

    pub fn of(aspect: Aspect) -> Self {
        Self::new(aspect.name(), if aspect.is_stack() { Kind::Stack } else { Kind::Text })
    }
}

/// The aspects of a source that the page offers. Those that only this source has come first.
pub fn aspects_of(source: Source) -> Vec<Aspect> {
    // Only the holder of a lock has its activity sampled.
    let mut aspects: Vec<_> =
        source.aspects().filter(|it| source == Source::Locks || it.whose() != Whose::Activity).collect();
    aspects.sort_by_key(|aspect| !matches!(aspect, Aspect::Class | Aspect::Compiler | Aspect::Tier));
    aspects
}

/// A figure for each measure. The first is the main one.
pub type Figures = [u64; 4];

/// The sums of one row in one slice.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub figures: Figures,
    /// The part of the first figure that has been through a merge.
    pub merged: u64,
}

impl Cell {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.figures.iter_mut().zip(other.figures).for_each(|(sum, figure)| *sum = sum.saturating_add(figure));
        self.merged = self.merged.saturating_add(other.merged);
    }

    /// Adds a cell that has other labels. Says whether the sum is to take those, by a draw in proportion to the sizes.
    #[inline]
    pub fn merge(&mut self, other: Self, random: u64) -> bool {
        self.add(other);
        self.merged = self.figures[0];
        (u128::from(random) * u128::from(self.figures[0])) >> u64::BITS < other.figures[0].into()
    }
}

/// What a row's labels follow from: those of its aspects, and those of the further columns that a source has.
pub type Ids = (Counted, ProcessId, [LabelId; 2]);

/// The number of a row, and that of a slice. Slice 0 would begin at time zero.
pub type Place = (u32, u64);

/// Its times are those of the page's [clock](super::clock::Clock).
pub struct Cube {
    pub name: &'static str,
    pub columns: Vec<Column>,
    pub measures: &'static [&'static str],
    /// Each has a label for each column.
    pub rows: Numbering<Rc<[LabelId]>>,
    pub cells: HashMap<Place, Cell>,
    /// The length of a slice.
    pub width: u64,
    /// From the start of the first slice to the end of the last.
    pub span: Range<Nanos>,
    pub is_thinned: bool,
    row_of_ids: HashMap<Ids, u32>,
}

impl Cube {
    pub fn new(
        name: &'static str,
        columns: impl IntoIterator<Item = Column>,
        measures: &'static [&'static str],
    ) -> Self {
        let (columns, (rows, cells, row_of_ids)) = (columns.into_iter().collect(), Default::default());
        Self { name, columns, measures, rows, cells, width: 1, span: NO_TIME, is_thinned: false, row_of_ids }
    }

    /// The number of the row with these labels. It holds until the next row is asked for.
    pub fn row(&mut self, labels: &[LabelId]) -> u32 {
        self.make_room();
        number(&mut self.rows, labels)
    }

    /// Like [`Self::row`], but asks for the labels only if the ids are new.
    #[inline]
    pub fn row_of(&mut self, ids: Ids, labels: impl FnOnce() -> Vec<LabelId>) -> u32 {
        self.make_room();
        self.row_of_ids.get(&ids).copied().unwrap_or_else(|| {
            let row = self.row(&labels());
            self.row_of_ids.insert(ids, row);
            row
        })
    }

    #[inline]
    fn make_room(&mut self) {
        if self.cells.len() > MOST_CELLS {
            self.thin(MOST_CELLS / 2);
        } else if self.row_of_ids.len() > MOST_CELLS {
            self.row_of_ids.clear();
        }
    }

    /// Keeps only these cells, and the rows that they have.
    pub fn replace_cells(&mut self, cells: Vec<(Place, Cell)>) {
        let old = std::mem::take(&mut self.rows);
        self.row_of_ids.clear();
        self.cells.clear();
        for ((row, slice), cell) in cells {
            let labels = &old[row as usize];
            self.cells.insert((self.rows.insert_full(Rc::clone(labels)).0 as u32, slice), cell);
        }
    }

    /// Whether some time lies within the slices.
    #[inline]
    pub fn covers(&self, time: &Range<Nanos>) -> bool {
        self.span.start <= time.start && time.end <= self.span.end
    }

    /// The length that the slices need to cover some further time.
    pub fn width_with(&self, time: &Range<Nanos>) -> u64 {
        width_for(&hull(&self.span, time))
    }

    /// Adds slices, and widens them, until they cover some time.
    #[inline]
    pub fn cover(&mut self, time: Range<Nanos>) {
        if !self.covers(&time) {
            self.widen(self.width_with(&time));
            let slices = slices_of(&hull(&self.span, &time), self.width);
            self.span = Nanos(slices.start * self.width)..Nanos(slices.end.saturating_mul(self.width));
        }
    }

    fn widen(&mut self, width: u64) {
        let factor = width / std::mem::replace(&mut self.width, width);
        if factor == 1 {
            return;
        }
        let carried = self.measures.iter().position(|&measure| measure == CARRIED);
        for ((row, slice), mut cell) in std::mem::take(&mut self.cells) {
            if let Some(carried) = carried.filter(|_| slice % factor > 0) {
                cell.figures[carried] = 0;
            }
            self.cells.entry((row, slice / factor)).or_default().add(cell);
        }
    }

    /// The slices that a range of time touches, each with its part of the range.
    #[inline]
    pub fn slices(&mut self, time: Range<Nanos>) -> impl Iterator<Item = (u64, u64)> + use<> {
        self.cover(time.clone());
        let (width, Range { start, end }) = (self.width, time);
        let part = move |slice: u64| end.0.min((slice + 1).saturating_mul(width)) - start.0.max(slice * width);
        slices_of(&(start..end), width).map(move |slice| (slice, part(slice)))
    }

    #[inline]
    pub fn add(&mut self, place: Place, figures: Figures) {
        self.cells.entry(place).or_default().add(Cell { figures, merged: 0 });
    }

    pub fn add_at(&mut self, row: u32, time: Nanos, figures: Figures) {
        self.cover(time..time + Nanos(1));
        self.add((row, time.0 / self.width), figures);
    }
}

/// The least range that has both.
pub fn hull(one: &Range<Nanos>, other: &Range<Nanos>) -> Range<Nanos> {
    one.start.min(other.start)..one.end.max(other.end)
}

/// The numbers of the slices that some time touches.
#[inline]
pub fn slices_of(time: &Range<Nanos>, width: u64) -> Range<u64> {
    time.start.0 / width..time.end.0.div_ceil(width)
}

/// The length of the slices for a range of time. Each divides the next, and the longer ones are round on a clock.
pub fn width_for(time: &Range<Nanos>) -> u64 {
    const SECOND: u64 = 1_000_000_000;
    let decimal = |unit: u64, powers| (0..powers).flat_map(move |power| [1, 2].map(|it| it * unit * 10u64.pow(power)));
    let of_clock = [60, 120, 600, 1200, 3600, 7200, 21_600].map(|seconds| seconds * SECOND);
    let mut widths = decimal(1, 11).chain(of_clock).chain(decimal(DAY, 5));
    widths.find(|&width| slices_of(time, width).count() as u64 <= MOST_SLICES).unwrap_or(u64::MAX)
}
