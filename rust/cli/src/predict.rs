//! `evtrace predict`.

use std::io::Write;

use clap::{Args, ValueEnum};
use evtrace_analysis::Filter;
use evtrace_report::predict::{NoAnswer, Question};

use crate::args::Input;
use crate::failure::Failure;
use crate::reading::Reader;
use crate::terminal::screen;

#[derive(Args)]
#[command(
    after_help = "Record with --events steps, or all. --thread picks the threads whose progress counts; all threads \
    still take part.\n\nExamples:\n  evtrace predict app.evt\n  \
    evtrace predict app.evt --shorten Cache.refresh=50% --thread '^http-' --from 30s"
)]
pub struct PredictArgs {
    #[command(flatten)]
    input: Input,
    /// Take this share of the time out of each hold whose owner's stack has the method; may be repeated [default: rank
    /// the methods by their gain]
    #[arg(long, value_name = "METHOD=PERCENT", value_parser = shortening)]
    shorten: Vec<(String, f64)>,
    /// The same, but the thread still does that work, after it has let go
    #[arg(long = "move", value_name = "METHOD=PERCENT", value_parser = shortening)]
    moves: Vec<(String, f64)>,
    /// Rank only the best N methods
    #[arg(long, value_name = "N", default_value_t = 5, conflicts_with_all = ["shorten", "moves"])]
    top: usize,
    /// The form of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t = PredictFormat::Table)]
    format: PredictFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum PredictFormat {
    Table,
    Json,
}

fn shortening(given: &str) -> Result<(String, f64), String> {
    let (method, share) = given.rsplit_once('=').ok_or("give a method and a percentage, as Cache.refresh=50%")?;
    let number = share.trim().trim_end_matches('%').trim_end().replace(',', ".").parse::<f64>();
    match number.ok().filter(|percent| (0.0..=100.0).contains(percent)) {
        _ if method.trim().is_empty() => Err("give a method before the percentage, as Cache.refresh=50%".into()),
        Some(number) if number > 0.0 && number <= 1.0 && !share.contains('%') => {
            Err(format!("write {number}% or {}%, whichever is meant", (1e4 * number).round() / 100.0))
        }
        Some(percent) => Ok((method.trim().into(), percent / 100.0)),
        None => Err("give a percentage from 0% to 100%".into()),
    }
}

pub fn run(
    PredictArgs { input, shorten, moves, top, format }: PredictArgs,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let reader = Reader::new(&input.filters, None)?;
    let traces = reader.traces(&input.traces);
    let Filter { owners, lock_classes, lock_names, locks, kinds, frames, .. } = traces.filter;
    if [owners, lock_classes, lock_names, locks, kinds, frames].iter().any(|test| test.is_some()) {
        let reason =
            "a prediction takes in every lock and owner; its only filters are --from, --to, --thread and --label";
        return Err(Failure::Usage(reason.into()));
    }
    let question = Question { shorten, moves, top, as_json: format == PredictFormat::Json };
    question.answer(&traces, &mut screen(out)).map_err(|failure| match failure {
        NoAnswer::Failed(error) => error.into(),
        NoAnswer::Refused(reason) => Failure::Input(reason),
    })
}
