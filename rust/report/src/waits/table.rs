//! Waits by a list of aspects.

use evtrace_analysis::{Error, Table, Traces};
use evtrace_format::Catalog;
use serde_json::json;

use super::{columns, json_head, write_headline, write_rest};
use crate::findings::{Rest, Summary};
use crate::sheet::Sheet;
use crate::{Format, Report, Screen};

pub fn write(report: &Report, traces: &Traces, out: &mut Screen) -> Result<(), Error> {
    let (mut both, catalog) = ((Summary::new(report.source), Table::new(report.aspects())), &mut Catalog::default());
    let coverage = traces.waits(report.source, both.1.detail(), catalog, &mut both)?;
    both.0.coverage = coverage;
    let summary = both.0;
    let sheet = Sheet::new(report.aspects(), columns(&summary), both.1.rows(), catalog);
    if report.format != Format::Table {
        return Ok(sheet.write_data(report, &json_head(&summary, "by", json!(sheet.by)), out)?);
    }
    let top = report.top.unwrap_or(20);
    write_headline(&summary, out)?;
    sheet.write_top(top, out)?;
    Ok(write_rest(Rest::after(top, &sheet.rows), "more row", &summary, out)?)
}
