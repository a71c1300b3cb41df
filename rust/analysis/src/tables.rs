//! Divides groups of waits in several ways, for little more than the price of one table.

use evtrace_format::{Catalog, Nanos};
use foldhash::HashMap;

use crate::aspect::Needs;
use crate::keys::{Keys, entry};
use crate::share_map::ShareMap;
use crate::{Aspect, Blocked, Counted, Label, Numbering, Observer, Row, Table, Waited, Whose};

/// The shares that agree in every aspect.
struct Cell<const N: usize> {
    /// That of the first of them.
    counted: Counted,
    time: Nanos,
    /// Their row in each table.
    rows: [usize; N],
}

/// A table of groups, and further tables that divide those. Each share is looked up only once.
pub struct Tables<const N: usize> {
    tables: [Table; N],
    /// Whether each table can have one wait in several rows.
    by_owner: [bool; N],
    cell_of_share: ShareMap,
    cells: Vec<Cell<N>>,
    /// By the group's key.
    cells_of_group: HashMap<Vec<Label>, Vec<usize>>,
}

impl<const N: usize> Tables<N> {
    /// The first of `tables` has the aspects of a group, and the others those by which it is divided. `further` are
    /// for [`Self::times`].
    ///
    /// # Panics
    ///
    /// If an aspect is the process, or is about the root owner.
    pub fn new(tables: [&[Aspect]; N], further: &[Aspect]) -> Self {
        let needs = Needs::of(&[&tables.concat(), further].concat());
        assert!(!needs.has_any(Whose::Root) && !needs.has_process(), "these aspects need a Table");
        let by_owner = tables.map(|aspects| Needs::of(aspects).has_owner());
        let table = |index: usize| Table::new(&[if index == 0 { &[] } else { tables[0] }, tables[index]].concat());
        let (cell_of_share, (cells, cells_of_group)) = (ShareMap::new(needs), Default::default());
        Self { tables: std::array::from_fn(table), by_owner, cell_of_share, cells, cells_of_group }
    }

    /// The rows of the first table.
    pub fn groups(&self) -> Vec<Row<Waited>> {
        self.tables[0].rows()
    }

    /// The rows into which a further table divides the group with this key.
    pub fn parts(&self, group: &[Label], table: usize) -> Vec<Row<Waited>> {
        let rows: Numbering<_> = self.cells_of(group).map(|cell| cell.rows[table]).collect();
        let table = &self.tables[table];
        let row = |row| Row { key: table.keys.key(row).split_off(group.len()), sums: table.tally.rows[row].waited() };
        rows.into_iter().map(row).collect()
    }

    /// Divides a group by any of the aspects given. That gives times, but no figures for single waits.
    pub fn times(&self, group: &[Label], aspects: &[Aspect], catalog: &Catalog) -> Vec<Row<Nanos>> {
        let (mut keys, mut times) = (Keys::new(aspects), Vec::<Nanos>::new());
        self.cells_of(group).for_each(|cell| *keys.row(cell.counted, &mut times, catalog).1 += cell.time);
        keys.rows(times)
    }

    fn cells_of(&self, group: &[Label]) -> impl Iterator<Item = &Cell<N>> {
        self.cells_of_group.get(group).into_iter().flatten().map(|&cell| &self.cells[cell])
    }
}

impl<const N: usize> Observer for Tables<N> {
    #[inline]
    fn blocked(&mut self, wait: &Blocked, catalog: &Catalog) {
        let (mut time, mut last_cell) = (Nanos::ZERO, None);
        for (index, share) in wait.shares_with_time() {
            let number = self.cell_of_share.number(wait, index, catalog, || {
                let (counted, process) = (Counted::rootless(wait, index), catalog.current_process());
                let rows = self.tables.each_mut().map(|table| table.keys.number(counted, process, catalog));
                self.cells_of_group.entry(self.tables[0].keys.key(rows[0])).or_default().push(self.cells.len());
                self.cells.push(Cell { counted, time: Nanos::ZERO, rows });
                self.cells.len() - 1
            });
            let cell = &mut self.cells[number];
            cell.time += share.time;
            for table in (0..N).filter(|&table| self.by_owner[table]) {
                self.tables[table].tally.add(cell.rows[table], share.time);
            }
            (time, last_cell) = (time + share.time, Some(number));
        }
        let Some(cell) = last_cell.map(|number| &self.cells[number]) else { return };
        for (index, Table { tally, .. }) in self.tables.iter_mut().enumerate() {
            if self.by_owner[index] {
                tally.end_wait()
            } else {
                entry(&mut tally.rows, cell.rows[index]).add_wait(time)
            }
        }
    }
}
