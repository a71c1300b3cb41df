//! `evtrace report` for blocking on locks, and for waits for work.

use std::io::Write;

use evtrace_analysis::{Detail, Source, Table};
use evtrace_format::Catalog;

use super::overview::Overview;
use super::{Findings, data, table};
use crate::args::{ReportArgs, ReportFormat};
use crate::failure::Failure;

pub fn run(args: &ReportArgs, source: Source, out: &mut dyn Write) -> Result<(), Failure> {
    let catalog = &mut Catalog::default();
    if args.format == ReportFormat::Table && args.by.is_empty() {
        let mut overview = Overview::new();
        let findings = Findings::read(&args.input, source, Detail::Stacks, catalog, &mut overview)?;
        return Ok(overview.write(&findings, catalog, args.top, out)?);
    }
    let aspects = args.aspects();
    let mut table = Table::new(aspects);
    let findings = Findings::read(&args.input, source, table.detail(), catalog, &mut table)?;
    Ok(match args.format {
        ReportFormat::Table => table::write(&findings, aspects, &table, args.top.unwrap_or(20), out),
        ReportFormat::Json => data::write_json(&findings, aspects, &table, args.top.unwrap_or(usize::MAX), out),
        ReportFormat::Csv => data::write_csv(aspects, &table, args.top.unwrap_or(usize::MAX), out),
    }?)
}
