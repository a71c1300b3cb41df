//! JSON Lines: an object for each row of one table, written as the traces are read.

use std::io::{self, Write};

use evtrace_analysis::{Error, Source};
use evtrace_format::Nanos;
use evtrace_text::wall_time;

use crate::Input;
use crate::rows::{self, Cell, Sink, Table};

struct Lines<'a> {
    /// What goes before each value.
    keys: Vec<String>,
    line: Vec<u8>,
    out: &'a mut dyn Write,
}

/// Writes the table of `source`. `host` is the value of the column of that name.
pub fn write(input: Input, source: Source, host: &str, out: &mut dyn Write) -> Result<(), Error> {
    let columns = Table::Of(source).columns().into_iter().enumerate();
    let keys = columns.map(|(index, (name, _))| format!("{}\"{name}\":", if index == 0 { '{' } else { ',' })).collect();
    rows::read(input, &[source], host, &mut Lines { keys, line: Vec::new(), out }).map(drop)
}

impl Sink for Lines<'_> {
    fn row(&mut self, _: Source, cells: &[Cell]) -> io::Result<()> {
        let line = &mut self.line;
        line.clear();
        for (key, cell) in self.keys.iter().zip(cells) {
            line.extend_from_slice(key.as_bytes());
            match cell {
                Cell::Text(text) => serde_json::to_writer(&mut *line, &**text),
                Cell::Integer(number) => serde_json::to_writer(&mut *line, number),
                Cell::Real(number) => serde_json::to_writer(&mut *line, number),
                Cell::Flag(flag) => serde_json::to_writer(&mut *line, flag),
                Cell::Time(time) => serde_json::to_writer(&mut *line, &wall_time(Nanos::ZERO, *time)),
            }?;
        }
        line.extend_from_slice(b"}\n");
        self.out.write_all(line)
    }
}
