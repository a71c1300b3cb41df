//! What the fuzz targets share.

use evtrace_analysis::{Aspect, Blame, Source, Table, open};
use evtrace_format::Catalog;

/// Does all that `evtrace report` does with a trace, but print.
pub fn report(trace: &[u8]) {
    let mut catalog = Catalog::default();
    let Ok(mut reader) = open(trace, &mut catalog) else { return };
    let mut table = Table::new(&Aspect::ALL.map(|(_, aspect)| aspect));
    let mut blames = [Source::Locks, Source::Waits].map(|source| Blame::new(source, true));
    while let Some(item) = reader.next(&mut catalog) {
        blames.iter_mut().for_each(|blame| blame.feed(&item, &catalog, &mut table));
    }
    assert_eq!(table.rows().iter().fold(0, |sum: u64, row| sum.saturating_add(row.time.0)), table.total().0);
}
