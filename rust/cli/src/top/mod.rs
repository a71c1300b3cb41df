//! `evtrace top`: the findings of the last seconds, again and again.

mod frame;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use clap::Args;
use evtrace_analysis::{Error, Filter, Moment, Opener, Source, Traces};
use evtrace_report::{Format, Report, View};
use evtrace_text::printable;
use jiff::{Timestamp, Zoned};

use crate::args::{self, Filters};
use crate::failure::Failure;
use crate::reading::Reader;
use crate::terminal::screen;

/// How soon the command notices that it is to end.
const LOOK: Duration = Duration::from_millis(50);

/// By how much a file's date may lag behind its last event.
const COARSENESS: Duration = Duration::from_secs(2);

#[derive(Args)]
#[command(
    after_help = "Examples:\n  evtrace top 4711\n  evtrace top traces/ --last 1m --thread http-\n  \
    evtrace top 4711 --interval 5s --count 1 > now.txt",
    mut_arg("from", |from| from.hide(true)),
    mut_arg("to", |to| to.hide(true))
)]
pub struct TopArgs {
    /// A running JVM, or a folder or trace that JVMs are recording to
    #[arg(value_name = "PID|DIR")]
    target: PathBuf,
    /// How far back to look
    #[arg(long, value_name = "TIME", value_parser = args::duration, default_value = "10s")]
    last: Duration,
    /// The time between refreshes
    #[arg(long, value_name = "TIME", value_parser = args::duration, default_value = "1s")]
    interval: Duration,
    /// End after this many refreshes [default: at Ctrl-C, or when the JVM ends]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// What to report on
    #[arg(long, ignore_case = true, value_parser = args::source(), default_value = "locks")]
    event: Source,
    /// Show only the largest N findings or rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// With a PID: trace with this libevtrace_agent.so, as `record` would
    #[arg(long, value_name = "LIBRARY")]
    agent: Option<PathBuf>,
    #[command(flatten)]
    filters: Filters,
}

/// Traces that grow.
pub trait Feed: Opener {
    /// Those that there are now.
    fn paths(&self) -> io::Result<Vec<PathBuf>>;

    /// Whether there is no more to show.
    fn is_over(&self) -> bool {
        false
    }
}

struct Given<'a>(&'a Path);

impl Feed for Given<'_> {
    fn paths(&self) -> io::Result<Vec<PathBuf>> {
        // A folder is empty until its first JVM has started.
        let is_empty = self.0.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        Ok(if is_empty { Vec::new() } else { vec![self.0.into()] })
    }
}

impl Opener for Given<'_> {
    fn is_ongoing(&self, _: &Path) -> bool {
        true
    }
}

pub fn run(args: &TopArgs, out: &mut dyn Write) -> Result<(), Failure> {
    Reader::new(&args.filters, Some(args.event))?;
    let filter = args.filters.filter()?;
    if filter.from.or(filter.to).is_some() {
        return Err(Failure::Usage("top shows the present; give --last, or use report with --from and --to".into()));
    }
    match args.target.to_str().and_then(|target| target.parse::<u32>().ok()) {
        #[cfg(target_os = "linux")]
        Some(pid) => {
            use crate::record::attach::live::{Wanted, watch};
            let wanted = Wanted { source: args.event, last: args.last, agent: args.agent.as_deref() };
            // A recording that has just begun has nothing to show yet.
            watch(pid, wanted, |feed| refresh(args, &format!("Process {pid}"), (feed, args.interval), &filter, out))
        }
        _ if !args.target.exists() => Err(Failure::Input(format!("{}: no such folder", args.target.display()))),
        _ => refresh(args, &args.target.to_string_lossy(), (&Given(&args.target), Duration::ZERO), &filter, out),
    }
}

fn refresh(
    args: &TopArgs,
    title: &str,
    (feed, mut pause): (&dyn Feed, Duration),
    filter: &Filter,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut latest = Ok(());
    for _ in 0..args.count.unwrap_or(u64::MAX) {
        let since = Instant::now();
        while since.elapsed() < pause && !feed.is_over() {
            std::thread::sleep(pause.saturating_sub(since.elapsed()).min(LOOK));
        }
        if feed.is_over() {
            break;
        }
        let (mut text, time) = (Vec::new(), Zoned::now().strftime("%H:%M:%S"));
        writeln!(text, "{} at {time}, the last {:?}", printable(title), args.last)?;
        // A file can go at any moment, which the next refresh gets over.
        latest = write_report(args, feed, filter, &mut text);
        latest.as_ref().err().iter().try_for_each(|error| writeln!(text, "{}", printable(&error.to_string())))?;
        frame::show(&String::from_utf8_lossy(&text), out)?;
        pause = args.interval;
    }
    latest.map_err(|error| Failure::Input(error.to_string()))
}

fn write_report(args: &TopArgs, feed: &dyn Feed, filter: &Filter, text: &mut Vec<u8>) -> Result<(), Error> {
    let from = Timestamp::now().as_nanosecond() - args.last.as_nanos() as i128;
    let filter = &Filter { from: Some(Moment::Wall(from)), ..filter.clone() };
    let mut traces = Traces { paths: &feed.paths()?, filter, opener: feed }.list()?;
    let is_stale = |written: SystemTime| written.elapsed().is_ok_and(|age| age > args.last + COARSENESS);
    traces.retain(|it| !it.files.iter().all(|file| file.metadata().and_then(|it| it.modified()).is_ok_and(is_stale)));
    let paths = &Vec::from_iter(traces.into_iter().flat_map(|trace| trace.files));
    if paths.is_empty() {
        return Ok(writeln!(text, "Nothing was recorded in this time. A JVM writes only when something happens.")?);
    }
    let report = Report { source: args.event, view: View::Overview, format: Format::Table, top: args.top };
    report.write(&Traces { paths, filter, opener: feed }, &mut screen(text))
}
