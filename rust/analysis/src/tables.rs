//! Fills several tables for little more than the price of one.

use evtrace_format::{Catalog, Nanos};

use crate::aspect::AspectSet;
use crate::charge::Charge;
use crate::keys::{Keys, keep_if};
use crate::share_map::ShareMap;
use crate::{Aspect, Blocked, Observer, Row, Spread, Table};

/// The shares that agree in every aspect.
struct Cell<const N: usize> {
    /// That of the first of them.
    charge: Charge,
    time: Nanos,
    /// Their row in each table.
    rows: [usize; N],
}

/// `N` tables, for which each share is looked up only once. It also keeps the time by further aspects.
pub struct Tables<const N: usize> {
    tables: [Table; N],
    /// Whether each table can have one wait in several rows.
    by_owner: [bool; N],
    cell_of_share: ShareMap,
    cells: Vec<Cell<N>>,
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
        let by_owner = tables.map(|aspects| AspectSet::of(aspects).has(AspectSet::OWNER));
        Self { tables: tables.map(Table::new), by_owner, cell_of_share: ShareMap::new(aspects), cells: Vec::new() }
    }

    /// The tables, in the order given.
    pub fn tables(&self) -> &[Table; N] {
        &self.tables
    }

    /// Rows by any of the aspects given, largest first. They have a time, but no figures for single waits.
    pub fn times(&self, aspects: &[Aspect], catalog: &Catalog) -> Vec<Row> {
        let (mut keys, mut times) = (Keys::new(aspects), Vec::<Nanos>::new());
        for cell in &self.cells {
            *keys.row(cell.charge, &mut times, catalog).1 += cell.time;
        }
        let rows = keys.ranked(times, |&time| time);
        rows.into_iter().map(|(key, time)| Row { key, time, waits: Spread::default() }).collect()
    }
}

impl<const N: usize> Observer for Tables<N> {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        let (mut time, mut sampled, mut last_cell) = (Nanos::ZERO, Nanos::ZERO, None);
        for (index, share) in wait.shares_with_time() {
            let number = self.cell_of_share.number(wait, index, catalog, || {
                let rows = self.tables.each_mut().map(|table| table.row_of(wait, index, catalog));
                self.cells.push(Cell { charge: Charge::of(wait, index), time: Nanos::ZERO, rows });
                self.cells.len() - 1
            });
            let cell = &mut self.cells[number];
            cell.time += share.time;
            for table in (0..N).filter(|&table| self.by_owner[table]) {
                self.tables[table].tally.add(cell.rows[table], share);
            }
            (time, sampled, last_cell) =
                (time + share.time, sampled + keep_if(share.sampled, share.time), Some(number));
        }
        let Some(cell) = last_cell.map(|number| &self.cells[number]) else { return };
        for (index, Table { tally, .. }) in self.tables.iter_mut().enumerate() {
            if self.by_owner[index] { tally.end_wait() } else { tally.add_wait(cell.rows[index], time, sampled) }
        }
    }
}
