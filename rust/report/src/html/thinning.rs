//! Makes a cube smaller without favouring any label.
//!
//! Large cells stay. Small ones are merged with their neighbours in time, and each merged cell takes the
//! place of one of its parts, drawn in proportion to their sizes. So any sum is right on average.

use std::hash::BuildHasher;

use evtrace_analysis::Numbering;
use foldhash::quality::FixedState;

use super::cube::{Cell, Cube, Place};

/// As many of these as possible keep exact sums, the first above all; then the other columns.
const EXACT_FIRST: [&str; 16] = [
    "lock-name",
    "lock-class",
    "class",
    "state",
    "kind",
    "process",
    "owner-method",
    "method",
    "owner-state",
    "entry",
    "owner-line",
    "line",
    "lock",
    "wait-length",
    "thread-group",
    "thread",
];

/// Each stratum can end in one cell that is too small, so they may use up only this part of the cells.
const CELLS_PER_STRATUM: usize = 8;

impl Cube {
    /// Leaves at most `target` cells, which must be one or more.
    pub fn thin(&mut self, target: usize) {
        if self.cells.len() <= target {
            return;
        }
        let most_strata = (target / CELLS_PER_STRATUM).max(1);
        let strata = self.strata(most_strata);
        let stratum = |(row, _): Place| strata[row as usize];
        let mut cells: Vec<_> = self.cells.drain().collect();
        cells.sort_unstable_by_key(|&(place @ (row, slice), _)| (stratum(place), slice, row));

        // The second measure counts too, or a great many short waits would end up in a single cell.
        let totals = [0, 1].map(|index| cells.iter().map(|(_, cell)| cell.figures[index] as f64).sum::<f64>().max(1.0));
        let size = |cell: &Cell| cell.figures[0] as f64 / totals[0] + cell.figures[1] as f64 / totals[1];
        let large = threshold(cells.iter().map(|(_, cell)| size(cell)).collect(), target - most_strata);

        let (mut kept, random) = (Vec::with_capacity(target), FixedState::with_seed(totals[0].to_bits()));
        for cells in cells.chunk_by(|a, b| stratum(a.0) == stratum(b.0)) {
            let mut pending = None;
            for &(place, cell) in cells {
                if size(&cell) >= large {
                    kept.push((place, cell));
                    continue;
                }
                let merged = pending.map_or((place, cell), |other| merge(other, (place, cell), random.hash_one(place)));
                pending = Some(merged);
                kept.extend(pending.take_if(|(_, cell)| size(cell) >= large));
            }
            kept.extend(pending);
        }
        self.replace_cells(kept);
        self.is_thinned = true;
    }

    /// Numbers the rows by their labels in as many exact columns as give at most `most` numbers. The other columns
    /// are no longer exact.
    fn strata(&mut self, most: usize) -> Vec<u32> {
        let rank = |name: &str| EXACT_FIRST.iter().position(|&first| first == name).unwrap_or(usize::MAX);
        let mut columns: Vec<_> = self.columns.iter_mut().enumerate().filter(|(_, column)| column.is_exact).collect();
        columns.sort_by_key(|(_, column)| rank(column.name));
        let mut strata = vec![0; self.rows.len()];
        for (index, column) in columns {
            let mut numbering = Numbering::default();
            let finer = self.rows.iter().zip(&strata).map(|(labels, &stratum)| {
                Some(numbering.insert_full((stratum, labels[index])).0 as u32).filter(|&new| (new as usize) < most)
            });
            match finer.collect() {
                Some(finer) => strata = finer,
                None => column.is_exact = false,
            }
        }
        strata
    }
}

/// The least size for which the cells of that size or more, and the others joined into cells of that size, are
/// at most `count`.
fn threshold(mut sizes: Vec<f64>, count: usize) -> f64 {
    sizes.sort_unstable_by(f64::total_cmp);
    let (mut least, mut sum) = (f64::INFINITY, 0.0);
    for (index, size) in sizes.iter().enumerate() {
        sum += size;
        let larger = sizes.len() - index - 1;
        if larger < count {
            least = least.min(sum / (count - larger) as f64);
        }
    }
    least.max(f64::MIN_POSITIVE)
}

fn merge((first, mut sum): (Place, Cell), (second, cell): (Place, Cell), random: u64) -> (Place, Cell) {
    (if sum.merge(cell, random) { second } else { first }, sum)
}

#[cfg(test)]
mod tests {
    use evtrace_format::Nanos;

    use super::super::cube::{Column, Kind};
    use super::*;

    const CELLS: u32 = 100_000;

    /// Four locks, and a thread for each cell. Odd threads have three times as much as even ones, but for
    /// thread 0, which has a great deal.
    fn cube() -> Cube {
        let mut cube = Cube::new("locks", ["thread", "lock"].map(|name| Column::new(name, Kind::Text)), &["time"]);
        let mut random = fastrand::Rng::with_seed(1);
        for thread in 0..CELLS {
            let row = cube.row(&[thread, random.u32(0..4)]);
            let time = if thread == 0 { 1_000_000 } else { random.u64(1..100) * u64::from(1 + thread % 2 * 2) };
            cube.add_at(row, Nanos(random.u64(0..1000)), [time, 0, 0, 0]);
        }
        cube
    }

    fn sum(cube: &Cube, wanted: impl Fn(&[u32], u64) -> bool) -> u64 {
        let cells = cube.cells.iter().filter(|((row, slice), _)| wanted(&cube.rows[*row as usize], *slice));
        cells.map(|(_, cell)| cell.figures[0]).sum()
    }

    #[test]
    fn exact_columns_and_large_cells_keep_their_sums() {
        let (whole, mut thinned) = (cube(), cube());
        thinned.thin(20_000);
        thinned.thin(5_000);
        assert!((2_500..=5_000).contains(&thinned.cells.len()), "{}", thinned.cells.len());
        assert_eq!(thinned.columns.iter().map(|column| column.is_exact).collect::<Vec<_>>(), [false, true]);
        for lock in 0..4 {
            assert_eq!(sum(&thinned, |labels, _| labels[1] == lock), sum(&whole, |labels, _| labels[1] == lock));
        }
        assert_eq!(sum(&thinned, |labels, _| labels[0] == 0), 1_000_000);
    }

    #[test]
    fn other_sums_are_unbiased() {
        let (whole, mut thinned) = (cube(), cube());
        thinned.thin(10_000);
        let ratio = |wanted: fn(&[u32], u64) -> bool| sum(&thinned, wanted) as f64 / sum(&whole, wanted) as f64;
        // The standard error of the first is below 1%. A draw that ignored the sizes would give about 0.8.
        for ratio in [ratio(|labels, _| labels[0] % 2 == 1), ratio(|_, slice| slice < 50)] {
            assert!((0.97..1.03).contains(&ratio), "{ratio}");
        }
    }

    #[test]
    fn a_single_cell_has_everything() {
        let mut thinned = cube();
        thinned.thin(1);
        assert_eq!((thinned.cells.len(), sum(&thinned, |_, _| true)), (1, sum(&cube(), |_, _| true)));
    }
}
