//! Lays out tables, to fit a terminal if they go to one.

pub mod shorten;

use std::io::{self, Write};

use evtrace_text::printable;
use unicode_width::UnicodeWidthStr;

use crate::screen::{HEADING, Screen};

const GAP: usize = 2;

/// Optional figures give way if a column of names would be cut to less than this.
const ROOMY: usize = 56;

/// A column of names is never cut to less than this.
const NARROWEST: usize = 8;

struct Line {
    cells: Vec<String>,
    is_heading: bool,
}

/// A table whose first columns are figures, aligned to the right, and whose others are names.
#[derive(Default)]
pub struct Columns {
    indent: usize,
    figures: usize,
    optional: usize,
    lines: Vec<Line>,
}

impl Columns {
    pub fn new(figures: usize) -> Self {
        Self { figures, ..Self::default() }
    }

    pub fn indented(self, indent: usize) -> Self {
        Self { indent, ..self }
    }

    /// Lets a narrow terminal go without the last `optional` figures.
    pub fn with_optional(self, optional: usize) -> Self {
        Self { optional, ..self }
    }

    pub fn heading(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.add(cells, true);
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.add(cells, false);
    }

    /// A row with no figures.
    pub fn note(&mut self, text: &str) {
        self.row(std::iter::repeat_n("", self.figures).chain([text]));
    }

    fn add(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>, is_heading: bool) {
        self.lines.push(Line { cells: cells.into_iter().map(|cell| printable(cell.as_ref())).collect(), is_heading });
    }

    pub fn write(mut self, out: &mut Screen) -> io::Result<()> {
        let room = out.width.unwrap_or(usize::MAX);
        if self.widths(room) != self.widths(usize::MAX) {
            let names = self.lines.iter_mut().flat_map(|line| line.cells.iter_mut().skip(self.figures));
            names.for_each(|name| *name = shorten::abbreviate(name));
        }
        let widths = self.widths(room);
        for Line { cells, is_heading } in &self.lines {
            let mut line = " ".repeat(self.indent);
            for (column, (cell, width)) in cells.iter().zip(&widths).enumerate() {
                let Some(width) = *width else { continue };
                let cell = shorten::cut(cell, width);
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                line +=
                    &if column < self.figures { format!("{padding}{cell}  ") } else { format!("{cell}{padding}  ") };
            }
            let line = line.trim_end();
            writeln!(out, "{}", if *is_heading { out.paint(HEADING, line) } else { line.into() })?;
        }
        Ok(())
    }

    /// The width of each column, or `None` for one that is left out.
    fn widths(&self, room: usize) -> Vec<Option<usize>> {
        let columns = self.lines.iter().map(|line| line.cells.len()).max().unwrap_or(0);
        let widest = |column: usize| self.lines.iter().filter_map(|line| Some(line.cells.get(column)?.width())).max();
        let mut widths: Vec<_> = (0..columns).map(widest).collect();
        let cut_to = |widths: &[Option<usize>], most: usize| -> Vec<_> {
            let limit = |column: usize| if column < self.figures { usize::MAX } else { most };
            widths.iter().enumerate().map(|(column, width)| width.map(|width| width.min(limit(column)))).collect()
        };
        let fits = |widths: &[Option<usize>]| {
            (self.indent + widths.iter().flatten().map(|width| width + GAP).sum::<usize>()).saturating_sub(GAP) <= room
        };
        if fits(&widths) {
            return widths;
        }
        if !fits(&cut_to(&widths, ROOMY)) {
            widths.iter_mut().take(self.figures).skip(self.figures - self.optional).for_each(|width| *width = None);
        }
        let most = (NARROWEST..=room).rev().find(|&most| fits(&cut_to(&widths, most)));
        cut_to(&widths, most.unwrap_or(NARROWEST))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(room: usize) -> String {
        let mut columns = Columns::new(2).indented(1).with_optional(1);
        columns.row(["1", "200", "lock", "com.example.shop.SupplierPrices.refresh"]);
        columns.row(["30", "4", "vm", "価格表の更新を待っている処理の名前"]);
        let mut text = Vec::new();
        columns.write(&mut Screen { width: Some(room), ..Screen::plain(&mut text) }).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn packages_go_first_then_optional_figures_and_then_the_middle_of_names() {
        assert!(within(55).starts_with("  1  200  lock  com.example.shop.SupplierPrices.refresh\n"));
        assert!(within(54).starts_with("  1  200  lock  SupplierPrices.refresh\n"));
        assert!(within(49).starts_with("  1  lock  SupplierPrices.refresh\n"));
        assert_eq!(within(31), "  1  lock  Supp…rPrices.refresh\n 30  vm    価格…いる処理の名前\n");
    }

    #[test]
    fn no_line_is_wider_than_the_room() {
        (19..60).for_each(|room| assert!(within(room).lines().all(|line| line.width() <= room), "{}", within(room)));
    }
}
