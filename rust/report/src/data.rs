//! JSON and CSV, for programs to read.

use std::io::{self, Write};

use serde::Serialize;

/// An object with the fields of `head`, and then the rows.
pub fn write_json(
    head: &impl Serialize,
    rows: impl Iterator<Item = impl Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Json<H, R> {
        #[serde(flatten)]
        head: H,
        rows: Vec<R>,
    }
    serde_json::to_writer(&mut *out, &Json { head, rows: rows.collect() })?;
    writeln!(out)
}

/// Each row has its names, and then its figures.
pub fn write_csv(
    heading: impl Iterator<Item = &'static str>,
    rows: impl Iterator<Item = (impl IntoIterator<Item = impl AsRef<str>>, impl IntoIterator<Item = impl ToString>)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    // Through memory, since the csv crate hides the kind of an I/O error, such as a closed pipe.
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(heading)?;
    for (key, figures) in rows {
        let names = key.into_iter().map(|name| cell(name.as_ref()));
        csv.write_record(names.chain(figures.into_iter().map(|figure| figure.to_string())))?;
    }
    out.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
}

/// Keeps a spreadsheet from taking a name for a formula, and CSV readers from choking on NUL.
fn cell(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("{guard}{}", name.replace('\0', "\u{fffd}"))
}
