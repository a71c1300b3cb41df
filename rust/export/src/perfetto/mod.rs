//! A timeline for Perfetto, written as the traces are read.

mod lanes;
mod messages;
mod packets;
mod tracks;

use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;

use evtrace_analysis::{Aspect, Blocked, Counted, Detail, Error, Filter, Label, Labeler, Owner, Source, Window};
use evtrace_format::{Body, Catalog, Cause, Hold, Item, Nanos, Outcome, Sampling, TextId, ThreadId};
use evtrace_text::{spell, wall_time};
use foldhash::HashMap;
use packets::{Caption, Packets};
use tracks::{Strip, Tracks};

use crate::stream::{self, Stream};
use crate::{Input, since_1970};

/// What a wait's slice says. The owner is the one with the most time in it.
const DETAILS: [(&str, Aspect); 8] = [
    ("lock_class", Aspect::LockClass),
    ("lock", Aspect::Lock),
    ("lock_name", Aspect::LockName),
    ("line", Aspect::Line),
    ("stack", Aspect::Stack),
    ("owner_line", Aspect::OwnerLine),
    ("owner_stack", Aspect::OwnerStack),
    ("owner", Aspect::Owner),
];

/// Writes the waits of `source`, with the holds of locks, the safepoints and the losses.
pub fn write(input: Input, source: Source, out: &mut dyn Write) -> Result<(), Error> {
    let mut timeline = Timeline {
        source,
        filter: input.traces.filter,
        packets: Packets::new(out),
        tracks: Tracks::default(),
        wall_offset: 0,
        settings_shown: 0,
        window: Window::default(),
        details: Labeler::new(&DETAILS.map(|(_, aspect)| aspect)),
        stacks: Labeler::new(&[Aspect::Stack]),
    };
    stream::read(input, &[source], Detail::Intervals, &mut timeline).map(drop)
}

/// The spelled key of a share or a hold.
fn key(labels: &mut Labeler<Rc<str>>, counted: Counted, catalog: &Catalog) -> impl Iterator<Item = Rc<str>> {
    labels.trim();
    let number = labels.number(counted, catalog, |label| spell(label, catalog).into());
    labels.key(number)
}

struct Timeline<'a> {
    source: Source,
    filter: &'a Filter,
    packets: Packets<'a>,
    tracks: Tracks,
    /// That of the recording's start. The timeline keeps it, so that no slice is stretched or runs backwards.
    wall_offset: i64,
    /// How many of the recording's offsets are on the timeline.
    settings_shown: usize,
    /// The filter's time range in the recording being read.
    window: Window,
    details: Labeler<Rc<str>>,
    stacks: Labeler<Rc<str>>,
}

impl Timeline<'_> {
    fn clock(&self, time: Nanos) -> u64 {
        since_1970(time, self.wall_offset).max(0).cast_unsigned()
    }

    fn slice(&mut self, strip: Strip, time: Range<Nanos>, caption: &Caption, catalog: &Catalog) -> io::Result<()> {
        let range = self.window.at(time.end, catalog);
        let time = time.start.max(range.start)..time.end.min(range.end);
        if time.start > time.end {
            return Ok(());
        }
        let track = self.tracks.lane(strip, time.clone(), catalog, &mut self.packets)?;
        self.packets.slice(track, self.clock(time.start)..self.clock(time.end), caption)
    }

    /// Marks where the machine's clock was set, up to `now`.
    fn mark_clock(&mut self, now: Nanos, catalog: &Catalog) -> io::Result<()> {
        while let Some(&(time, offset)) = catalog.wall_offsets().get(self.settings_shown).filter(|it| it.0 <= now) {
            self.settings_shown += 1;
            let details = &[("to", wall_time(time, offset).into())];
            let caption = Caption { category: "clock", name: "the clock was set", details };
            self.slice(Strip::Clock, time..time, &caption, catalog)?;
        }
        Ok(())
    }

    fn hold(&mut self, hold: Hold, end: Nanos, catalog: &Catalog) -> io::Result<()> {
        let mut details = vec![("lock", spell(&Label::lock(hold.lock, catalog), catalog).into())];
        if hold.sampling != Sampling::Stackless {
            let release = Counted::sample(ThreadId::UNKNOWN, hold.stack, TextId::UNKNOWN);
            details.extend(key(&mut self.stacks, release, catalog).map(|stack| ("stack", stack)));
        }
        let name = &format!("holds {}", spell(&Label::lock_class(hold.lock, catalog), catalog));
        let caption = Caption { category: "holds", name, details: &details };
        self.slice(Strip::Holds(hold.thread), end - hold.duration..end, &caption, catalog)
    }

    fn event(&mut self, time: Nanos, body: Body, catalog: &Catalog) -> io::Result<()> {
        match body {
            Body::Hold(hold) if self.source == Source::Locks => self.hold(hold, time, catalog),
            Body::Pause(pause) => {
                let name = &spell(&Label::name(pause.operation, catalog), catalog);
                let caption = Caption { category: if pause.gc { "gc" } else { "safepoints" }, name, details: &[] };
                self.slice(Strip::Pauses, time - pause.duration..time, &caption, catalog)
            }
            Body::Loss(loss) => {
                let details = &[("count", loss.count.to_string().into())];
                let caption = Caption { category: "losses", name: "events are missing", details };
                self.slice(Strip::Losses, time..time + loss.span, &caption, catalog)
            }
            _ => Ok(()),
        }
    }
}

/// A share of the owner that has the most time in `run`. The handoff counts only if there is no other.
fn main_share(wait: &Blocked, run: &[usize]) -> usize {
    let mut times = HashMap::<Owner, Nanos>::default();
    run.iter().for_each(|&share| *times.entry(wait.shares[share].owner).or_default() += wait.shares[share].time);
    let weight = |&share: &usize| (wait.shares[share].owner != Owner::Handoff, times[&wait.shares[share].owner]);
    run.iter().copied().max_by_key(weight).unwrap_or_default()
}

/// Who let go of the lock last before the waiter got it, and when. A sample does not tell.
fn release(wait: &Blocked) -> Option<(ThreadId, Nanos)> {
    let mut free_from = wait.end;
    for (index, share) in wait.shares.iter().enumerate().rev().filter(|(_, share)| share.time > Nanos::ZERO) {
        match share.owner {
            _ if wait.interval(index).end != free_from => break,
            Owner::Handoff => free_from = wait.interval(index).start,
            Owner::Thread(thread, _) if thread.is_known() && !share.sampled => {
                let acquired = matches!(wait.outcome, Outcome::Acquired | Outcome::AcquiredShared);
                return acquired.then_some((thread, free_from));
            }
            _ => break,
        }
    }
    None
}

impl Stream for Timeline<'_> {
    fn item(&mut self, item: &Item, catalog: &Catalog) -> io::Result<()> {
        match item {
            Item::Start(info) => {
                (self.wall_offset, self.window) = (info.wall_offset, self.filter.window(info));
                self.settings_shown = 1;
                self.tracks.process(catalog, &mut self.packets).map(drop)
            }
            Item::Event(event) => {
                self.mark_clock(event.time, catalog)?;
                self.event(event.time, event.body, catalog)
            }
            Item::End(end) => self.mark_clock(*end, catalog),
        }
    }

    /// One slice, or several if a filter has taken out parts of the wait.
    fn wait(&mut self, wait: &Blocked, catalog: &Catalog) -> io::Result<()> {
        let shares: Vec<_> = wait.shares_with_time().map(|(share, _)| share).collect();
        for run in shares.chunk_by(|&share, &next| wait.interval(share).end == wait.interval(next).start) {
            let key = key(&mut self.details, Counted::share(wait, main_share(wait, run)), catalog);
            let mut details: Vec<_> = DETAILS.iter().map(|(name, _)| *name).zip(key).collect();
            details.extend([("outcome", wait.outcome.name().into())]);
            let (category, verb) = if wait.cause == Cause::Lock { ("locks", "blocked") } else { ("waits", "waits") };
            let caption = Caption { category, name: &format!("{verb} on {}", details[0].1), details: &details[1..] };
            let time = wait.interval(run[0]).start..wait.interval(run[run.len() - 1]).end;
            self.slice(Strip::Waits(wait.thread), time, &caption, catalog)?;
        }
        // A wait that the time range cuts short did not end where it seems to.
        let Some((owner, time)) = release(wait).filter(|_| wait.end < self.window.at(wait.end, catalog).end) else {
            return Ok(());
        };
        let mut end = |thread: ThreadId, time: Nanos, name: &'static str| {
            let track = self.tracks.thread(thread, catalog, &mut self.packets)?;
            io::Result::Ok((track, self.clock(time), Caption { category: "handoffs", name, details: &[] }))
        };
        let ends = [end(owner, time, "release")?, end(wait.thread, wait.end, "acquire")?];
        self.packets.flow(ends)
    }
}
