//! What the fuzz targets share.

use evtrace_analysis::{Allocations, Aspect, Blame, Compilations, Filter, Methods, Source, Table, open};
use evtrace_format::Catalog;

/// Does all that `evtrace report` does with a trace, but print.
pub fn report(trace: &[u8]) {
    let mut catalog = Catalog::default();
    let Ok(mut reader) = open(trace, &mut catalog) else { return };
    let mut table = Table::new(Aspect::ALL);
    let mut blames =
        [Source::Locks, Source::Waits].map(|source| Blame::with(source, table.detail(), &Filter::default()));
    let (mut allocations, mut methods) = (Allocations::new(Aspect::ALL), Methods::new(&[Aspect::Method]));
    let mut compilations = Compilations::new(Aspect::ALL);
    while let Some(item) = reader.next(&mut catalog) {
        allocations.feed(&item, &catalog);
        methods.feed(&item, &catalog);
        compilations.feed(&item, &catalog);
        blames.iter_mut().for_each(|blame| blame.feed(&item, &catalog, &mut table));
    }
    std::hint::black_box((allocations.rows(), compilations.rows(), compilations.decisions().count()));
    assert_eq!(methods.rows(&catalog).iter().map(|row| row.sums.own.samples).sum::<u64>(), methods.total().samples);
    assert_eq!(table.rows().iter().fold(0, |sum: u64, row| sum.saturating_add(row.sums.time.0)), table.total().0);
}
