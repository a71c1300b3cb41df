//! Fills several tables for little more than the price of one.

use evtrace_format::{Catalog, Nanos};
use foldhash::HashMap;

use crate::aspect::AspectSet;
use crate::charge::Charge;
use crate::keys::{Facts, Keys};
use crate::{Aspect, Blocked, Observer, Row, Spread, Table};

/// The shares that agree in every aspect.
struct Cell<const N: usize> {
    time: Nanos,
    /// Their row in each table.
    rows: [usize; N],
}

/// `N` tables, for which each share is looked up only once. It also keeps the time by further aspects.
pub struct Tables<const N: usize> {
    tables: [Table; N],
    aspects: AspectSet,
    cells: HashMap<Charge, Cell<N>>,
}

impl<const N: usize> Tables<N> {
    /// Empty tables, each with its aspects. `further` are for [`Self::times`].
    ///
    /// # Panics
    ///
    /// If an aspect is the process, or is about the root owner.
    pub fn new(tables: [&[Aspect]; N], further: &[Aspect]) -> Self {
        let aspects = AspectSet::of(&[&tables.concat(), further].concat());
        assert!(!aspects.has(AspectSet::ROOT) && !aspects.has(AspectSet::PROCESS), "these aspects need a Table");
        Self { tables: tables.map(Table::new), aspects, cells: HashMap::default() }
    }

    /// The tables, in the order given.
    pub fn tables(&self) -> &[Table; N] {
        &self.tables
    }

    /// Rows by any of the aspects given, largest first. They have a time, but no figures for single waits.
    pub fn times(&self, aspects: &[Aspect], catalog: &Catalog) -> Vec<Row> {
        let (mut keys, mut times) = (Keys::new(aspects), Vec::<Nanos>::new());
        for (&charge, cell) in &self.cells {
            *keys.row(charge, &mut times, catalog).1 += cell.time;
        }
        let rows = keys.ranked(times, |&time| time);
        rows.into_iter().map(|(key, time)| Row { key, time, waits: Spread::default() }).collect()
    }
}

impl<const N: usize> Observer for Tables<N> {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        for (index, share) in wait.shares_with_time() {
            let cell = self.cells.entry(Charge::of(wait, index).narrow(self.aspects)).or_insert_with(|| Cell {
                time: Nanos::ZERO,
                rows: self.tables.each_mut().map(|table| table.row_of(wait, index, catalog)),
            });
            cell.time += share.time;
            self.tables.iter_mut().zip(cell.rows).for_each(|(table, row)| table.tally.add(row, share));
        }
        self.tables.iter_mut().for_each(|table| table.tally.end_wait());
    }
}
