//! A file of the JDK's Flight Recorder, written as the traces are read.

mod chunks;
mod constants;
mod metadata;
mod types;
mod wire;

use std::io::{self, Write};
use std::ops::Range;

use chunks::Chunks;
use constants::{Constants, NULL};
use evtrace_analysis::{Allocated, Blocked, Detail, Error, Fate, Filter, Label, Owner, Source, Window};
use evtrace_format::{Body, Catalog, Cause, ChunkInfo, Item, LockId, LockKind, Nanos, Outcome, ThreadId};
use evtrace_text::spell;
use types::Type;

use crate::stream::{self, Stream};
use crate::{Input, signed, since_1970};

/// JFR has one event for all parks. So waits for work would pass for blocked time, if they were among these.
pub const USUAL_SOURCES: &[Source] = &[Source::Locks, Source::Alloc, Source::Methods];

/// What readers show as N/A.
const MISSING: i64 = i64::MIN;

/// Writes the waits of `sources` with their blame, and the samples.
pub fn write(input: Input, sources: &[Source], out: &mut dyn Write) -> Result<(), Error> {
    let (info, window) = Default::default();
    let mut events = Events { sources, filter: input.traces.filter, chunks: Chunks::new(out), info, window };
    stream::read(input, sources, Detail::Intervals, &mut events)?;
    Ok(events.chunks.finish()?)
}

struct Events<'a> {
    sources: &'a [Source],
    filter: &'a Filter,
    chunks: Chunks<'a>,
    /// Of the recording being read.
    info: ChunkInfo,
    window: Window,
}

fn instant(time: Nanos, catalog: &Catalog) -> (i64, Option<u64>) {
    (since_1970(time, catalog.wall_offset(time)), None)
}

fn stretch(time: Range<Nanos>, catalog: &Catalog) -> (i64, Option<u64>) {
    (instant(time.start, catalog).0, Some((time.end - time.start).0))
}

/// From the start of the first of these shares to the end of the last.
fn time_of(wait: &Blocked, run: &[usize]) -> Range<Nanos> {
    wait.interval(run[0]).start..wait.interval(run[run.len() - 1]).end
}

fn thread_of(owner: Owner) -> ThreadId {
    if let Owner::Thread(thread, _) = owner { thread } else { ThreadId::UNKNOWN }
}

fn lock_class(lock: LockId, constants: &mut Constants, catalog: &Catalog) -> u64 {
    catalog.lock(lock).map_or(NULL, |lock| constants.class(&lock.class))
}

/// Objects move, so a trace has no addresses. The lock's id tells it from all others, as an address does.
fn address(id: LockId, catalog: &Catalog) -> u32 {
    catalog.lock(id).filter(|lock| lock.serial != 0).map_or(0, |_| id.0)
}

impl Events<'_> {
    fn waiting(&mut self, wait: &Blocked, run: &[usize], catalog: &Catalog) -> io::Result<()> {
        let id = match wait.cause {
            Cause::Lock if catalog.lock(wait.lock).is_some_and(|it| it.kind == LockKind::Monitor) => Type::MonitorEnter,
            Cause::Wait => Type::MonitorWait,
            _ => Type::Park,
        };
        let mut owners = run.iter().map(|&share| wait.shares[share].owner);
        let last = owners.rfind(|&owner| owner != Owner::Handoff).map_or(ThreadId::UNKNOWN, thread_of);
        self.chunks.event(id, stretch(time_of(wait, run), catalog), |out, constants| {
            out.number(constants.thread(wait.thread, catalog));
            out.number(constants.stack(Label::stack(wait.stack, catalog), catalog));
            out.number(lock_class(wait.lock, constants, catalog));
            match id {
                Type::MonitorEnter => out.number(constants.thread(last, catalog)),
                Type::MonitorWait => out
                    .number(constants.thread(last, catalog))
                    .signed(MISSING)
                    .number(wait.outcome == Outcome::NotWoken),
                _ => out.signed(MISSING).signed(MISSING),
            };
            out.number(address(wait.lock, catalog));
        })
    }

    /// The shares of `run` are alike.
    fn blame(&mut self, wait: &Blocked, run: &[usize], catalog: &Catalog) -> io::Result<()> {
        let share = wait.shares[run[0]];
        let stack = match share.owner {
            Owner::Handoff => Label::Handoff,
            Owner::Nobody => Label::Nobody,
            Owner::Thread(_, stack) => Label::stack(stack, catalog),
        };
        self.chunks.event(Type::Blame, stretch(time_of(wait, run), catalog), |out, constants| {
            out.number(constants.thread(thread_of(share.owner), catalog)).number(constants.stack(stack, catalog));
            out.number(constants.thread(wait.thread, catalog));
            out.number(constants.text(Type::Symbol, &spell(&Label::lock_name(wait.lock, catalog), catalog)));
            out.number(lock_class(wait.lock, constants, catalog)).number(address(wait.lock, catalog));
            out.number(constants.text(Type::Symbol, wait.doing(run[0]).state.name())).number(share.sampled);
        })
    }

    fn event(&mut self, time: Nanos, body: Body, catalog: &Catalog) -> io::Result<()> {
        match body {
            Body::Allocation(sample) if self.sources.contains(&Source::Alloc) => {
                self.chunks.event(Type::AllocationSample, instant(time, catalog), |out, constants| {
                    out.number(constants.thread(sample.thread, catalog));
                    out.number(constants.stack(Label::stack(sample.stack, catalog), catalog));
                    out.number(catalog.text(sample.class).map_or(NULL, |class| constants.class(class)));
                    out.signed(signed(Allocated::of(&sample, Fate::Untracked).bytes));
                })
            }
            // JFR's samples have no weight, so each tick of the timer gets one.
            Body::MethodSample(sample) if self.sources.contains(&Source::Methods) => {
                (0..u64::from(sample.count)).rev().try_for_each(|earlier| {
                    let time = (time - Nanos(sample.interval.0.saturating_mul(earlier))).max(self.info.start);
                    self.chunks.event(Type::ExecutionSample, instant(time, catalog), |out, constants| {
                        out.number(constants.thread(sample.thread, catalog));
                        out.number(constants.stack(Label::stack(sample.stack, catalog), catalog));
                        out.number(constants.text(Type::ThreadState, "STATE_RUNNABLE"));
                    })
                })
            }
            Body::Loss(loss) => self
                .chunks
                .event(Type::Loss, stretch(time..time + loss.span, catalog), |out, _| _ = out.number(loss.count)),
            _ => Ok(()),
        }
    }

    fn end(&mut self, end: Nanos, catalog: &Catalog) -> io::Result<()> {
        let (info, range) = (&self.info, self.window.hull(catalog));
        let start = range.start.max(info.start).min(end);
        self.chunks.event(Type::Recording, stretch(start..range.end.min(end), catalog), |out, _| {
            out.number(info.pid).text(&info.program).text(&info.jvm).text(&info.settings);
            out.text(self.filter.description.as_deref().unwrap_or_default());
        })
    }
}

impl Stream for Events<'_> {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        match item {
            Item::Start(info) => {
                (self.info, self.window) = ((**info).clone(), self.filter.window(info));
                Ok(())
            }
            Item::Event(event) => self.event(event.time, event.body, catalog),
            Item::End(end) => self.end(*end, catalog),
        }
    }

    /// One event for the wait, or several if a filter has taken out parts of it, and one for each stretch of blame.
    fn wait(&mut self, wait: &Blocked, catalog: &Catalog) -> io::Result<()> {
        let shares: Vec<_> = wait.shares_with_time().map(|(share, _)| share).collect();
        let facts = |share: usize| (wait.shares[share].owner, wait.shares[share].sampled, wait.doing(share).state);
        for run in shares.chunk_by(|&share, &next| wait.interval(share).end == wait.interval(next).start) {
            self.waiting(wait, run, catalog)?;
            run.chunk_by(|&share, &next| facts(share) == facts(next))
                .try_for_each(|run| self.blame(wait, run, catalog))?;
        }
        Ok(())
    }
}
