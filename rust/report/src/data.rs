//! JSON and CSV, for programs to read.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

/// An object with the fields of two others.
pub fn joined(first: impl Serialize, second: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Joined<A, B> {
        #[serde(flatten)]
        first: A,
        #[serde(flatten)]
        second: B,
    }
    Joined { first, second }
}

/// An object with the fields of `head`, and then the rows.
pub fn write_json<R: Serialize>(
    head: impl Serialize,
    rows: impl Iterator<Item = R>,
    out: &mut dyn Write,
) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &joined(head, BTreeMap::from([("rows", Vec::from_iter(rows))])))?;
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
