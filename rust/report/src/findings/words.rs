//! The findings in words, which each form sets in its own way.

use std::fmt;

use evtrace_analysis::{Label, Source, Spread};
use evtrace_format::Nanos;
use evtrace_text::{Name, count, duration, number, percent};

use super::{Contention, Culprit, HoldCounts, Members, Summary, Waiters};

/// A part of a [`Sentence`].
#[derive(Clone, Debug)]
pub enum Word {
    /// Our own words.
    Plain(String),
    /// The figure that matters.
    Figure(String),
    /// A name, which comes from the traced program.
    Name(Name),
}

/// Words, which have their own spaces.
#[derive(Clone, Debug, Default)]
pub struct Sentence(pub Vec<Word>);

impl Sentence {
    fn and(mut self, word: Word) -> Self {
        self.0.push(word);
        self
    }

    pub(super) fn text(self, text: impl Into<String>) -> Self {
        self.and(Word::Plain(text.into()))
    }

    pub(super) fn name(self, name: &Name) -> Self {
        self.and(Word::Name(name.clone()))
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|word| match word {
            Word::Plain(text) | Word::Figure(text) => out.write_str(text),
            Word::Name(name) => out.write_str(&name.text),
        })
    }
}

pub fn spread(spread: Spread) -> String {
    format!("p50 {}, p99 {}, max {}", duration(spread.p50), duration(spread.p99), duration(spread.max))
}

impl Summary {
    /// A share of the total, as in `12.5% of all blocked time`.
    pub fn share(&self, time: Nanos) -> String {
        let whole = if self.source == Source::Locks { "blocked" } else { "waiting" };
        format!("{} of all {whole} time", percent(time, self.total))
    }

    /// How much of the time ranks nothing, if that is more than a hundredth.
    pub fn idleness(&self) -> Option<String> {
        let reason = match self.source {
            Source::Locks => {
                "passed with the lock free, while threads woke after notify or signal. That is the scheduler's delay, \
                 and ranks no lock"
            }
            _ => "is that of the JVM's own idle threads, which the findings leave out",
        };
        (self.idle.0 > self.total.0 / 100).then(|| format!("{} {reason}.", self.share(self.idle)))
    }

    /// How much of the time fell in safepoints, if that is more than a thousandth. `whole` is the word for that time.
    pub fn pauses(&self, whole: &str) -> Option<String> {
        let [gc, other] = [self.in_gc_pauses, self.in_other_pauses].map(|time| percent(time, self.total));
        let words = format!("{gc} of {whole} fell in garbage collection pauses, and {other} in other safepoints.");
        ((self.in_gc_pauses + self.in_other_pauses).0 > self.total.0 / 1000).then_some(words)
    }
}

impl Contention {
    /// The largest cause and whom it made wait, if the [waiters](Self::waiters) are known.
    pub fn verdict(&self, source: Source) -> Option<Sentence> {
        let (waiters, start) = (self.waiters.as_ref()?, Sentence::default());
        let unowned = waiters.behind.as_ref().filter(|label| label.is_placeholder()).map(|label| match label {
            Label::Handoff => "It was free, and the next thread not yet running, while ",
            Label::Leaked => "It was leaked while ",
            _ => "The trace does not tell who held it while ",
        });
        if let Some(cause) = unowned {
            return Some(waiters.waited(start.text(cause)).text("."));
        }
        let sentence = match self.culprit.as_ref().map(|culprit| &culprit.name) {
            Some(culprit) if source == Source::Locks => waiters.waited(start.name(culprit).text(" held it while ")),
            Some(waker) => waiters.waited(start).text(". The main waker is ").name(waker),
            None => waiters.waited(start),
        };
        Some(sentence.text("."))
    }

    /// Whose code held the locks, where the waiters are not known.
    pub fn blame(&self, source: Source) -> Option<Sentence> {
        let Culprit { name, time, client, holds_on, is_guess } =
            self.culprit.as_ref().filter(|_| source == Source::Locks)?;
        let (locks, share) = (if self.members.count > 1 { "them" } else { "it" }, percent(*time, self.time));
        let doubt = if *is_guess { ", or another frame of the same stack," } else { "" };
        let mut sentence =
            Sentence::default().name(name).text(format!("{doubt} held {locks} for {share} of this time"));
        if let Some((client, part)) = client {
            let how = if part.0 >= time.0 / 20 * 19 { ", on behalf of " } else { ", most of all on behalf of " };
            sentence = sentence.text(how).name(client);
        }
        Some(sentence.text(if *holds_on { ", and had not let go when the recording ended." } else { "." }))
    }

    /// What a fix would win. It follows a sentence that names the culprit.
    pub fn worth(&self) -> Option<Sentence> {
        self.gain.as_ref().map(|gain| Sentence::default().text(gain.sentence()))
    }

    /// What else a reader should know before acting on the verdict.
    pub fn remarks(&self) -> Vec<Sentence> {
        let unowned = self.unowned.iter().map(|(name, time)| match (&name.label, percent(*time, self.time)) {
            (Label::Handoff, share) if self.is_fair => format!(
                "This is the convoy of a fair lock: for {share} of this time it was free, but kept for the next in line \
                 until that woke."
            ),
            (Label::Handoff, share) => {
                format!("For {share} of this time the lock was free, and the next thread not yet running.")
            }
            (Label::Leaked, share) => format!("For {share} of this time the lock was leaked: see above."),
            (Label::Creating, share) => format!(
                "For {share} of this time the pool was making a new connection or object: keep more of them ready."
            ),
            (_, share) => format!("For {share} of this time, the trace does not tell who held the lock."),
        });
        let waking = self.waking.map(|time| {
            let share = percent(time, self.time);
            format!("For {share} of this time the lock was free while threads woke, which does not count for its rank.")
        });
        let plain = unowned.chain(waking).map(|remark| Sentence::default().text(remark));
        self.members.describe(self.time).into_iter().chain(plain).chain(self.reasons()).collect()
    }
}

impl Members {
    /// How many locks there are, and whether a few are hot.
    fn describe(&self, all: Nanos) -> Option<Sentence> {
        let (start, (hottest, time)) = (Sentence::default(), &self.hottest);
        if self.has_untracked {
            return Some(start.text("The tracer could not tell all of these locks apart."));
        }
        let start = start.text(format!("These are {}. ", count(self.count, "lock")));
        let start = match self.hot {
            Some((1, _)) => start.text("One is hot: "),
            Some((hot, time)) => {
                start.text(format!("{} are hot, with {} of this time: ", number(hot), percent(time, all)))
            }
            None => start.text("None stands out: "),
        };
        (self.count > 1).then(|| start.name(hottest).text(format!(" has {} of this time.", percent(*time, all))))
    }
}

impl Waiters {
    /// Goes on as in `8 worker threads waited 2.00 s in Cache.get`.
    fn waited(&self, start: Sentence) -> Sentence {
        let who = match (self.count, &self.name) {
            (1, Some(thread)) => start.name(thread),
            (many, Some(group)) => start.text(number(many) + " ").name(group).text(" threads"),
            (many, None) => start.text(count(many, "thread")),
        };
        let waited = who.text(" waited ").and(Word::Figure(duration(self.time)));
        let Some((method, has_others)) = &self.place else { return waited };
        waited.text(if *has_others { ", most of all in " } else { " in " }).name(method)
    }
}

impl fmt::Display for HoldCounts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (about, how) = if self.estimated > 0 { ("About ", "; estimated from samples") } else { ("", "") };
        write!(out, "{about}{} with waiters: {}", count(self.lengths.count, "hold"), spread(self.lengths))?;
        if self.begun_unseen > 0 {
            write!(out, " ({} timed from the first waiter on)", number(self.begun_unseen))?;
        }
        out.write_str(how)
    }
}
