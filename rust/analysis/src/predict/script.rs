//! Turns a thread's life into steps: some work of its own, and then something that others may have a say in.

use std::ops::Range;

use evtrace_format::{Cause, LockId, Nanos, StackId};
use foldhash::HashMap;

use super::links::{self, Link, Links};
use super::log::{Hold, Life, Log};
use super::machine::SLICE;
use super::program::Numbers;
use super::spans::OwnTime;

/// Work counts as lying in this many holds at most, the innermost.
const DEEPEST_NEST: usize = 8;

/// A hold that begins this soon after a wait for its lock is what that wait was for.
const AT_ONCE: Nanos = Nanos::micros(100);

/// Less time off the cores is an error of measurement.
pub const SHORTEST_SLEEP: Nanos = Nanos::micros(50);

/// A shorter sleep is no wait for a deadline.
const SHORTEST_GAP: Nanos = Nanos::micros(200);

/// A thread may get ahead of one that it feeds by this part of the time range, as a queue between them would allow.
const LEAD: u64 = 100;

/// A wait for another thread within a hold ends once it has taken this many times as long as it did.
const PATIENCE: f32 = 4.0;

/// Why a step waits for another thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Need {
    /// That thread gives it work, or room for its own.
    Work,
    /// That thread does a task for it.
    Reply,
    /// That thread asks for the task that follows, or starts this one.
    Request,
    /// That thread must keep up with what this one gives it.
    Lead,
    /// That thread had this lock just before, and both wait for others while they hold it.
    Turn(u32),
}

/// What ends a step. `P` is a place in another script.
#[derive(Clone, Copy)]
pub enum Action<P = u32> {
    Nothing,
    /// With no permits, the lock is taken exclusively. A thread that `queued` in the recording overtakes nobody.
    Take {
        lock: u32,
        permits: u32,
        queued: bool,
    },
    Give {
        lock: u32,
        permits: u32,
    },
    /// Waits until that thread has made so many steps.
    Await {
        thread: u32,
        place: P,
        need: Need,
    },
    Post {
        channel: u32,
    },
    /// Waits until the channel has had so many posts. The last of them was that thread's.
    Receive {
        channel: u32,
        count: u32,
        thread: u32,
    },
    /// Waits until so many nanoseconds after the script's start.
    Clock(f64),
}

#[derive(Clone, Copy)]
pub struct Step<P = u32> {
    /// Nanoseconds on a core, and asleep.
    pub running: f32,
    pub sleeping: f32,
    /// How long the thread took to get going as it woke. That does not grow or shrink with its work.
    pub waking: f32,
    /// The holds in which that work lies.
    pub nest: u32,
    /// Whether it is one of the marks by which progress is measured.
    pub is_mark: bool,
    pub action: Action<P>,
    /// If not zero, a wait for another thread ends after this long. It lies in a hold, and that thread may need the lock.
    pub patience: f32,
}

/// A thread repeats its script for as long as a replay lasts.
pub struct Script {
    pub group: usize,
    pub is_virtual: bool,
    pub steps: Vec<Step>,
    pub marks: u64,
    /// The nanoseconds of the recording that it covers.
    pub length: f64,
}

/// A sleep outside of any hold, after which a thread tries to take a lock.
pub struct Gap {
    /// The step that has the sleep, and no action.
    pub step: usize,
    pub end: Nanos,
    /// The stack of the hold that follows.
    pub before: StackId,
}

/// A script whose places in others are still times of the recording.
#[derive(Default)]
pub struct Draft {
    pub group: usize,
    pub is_virtual: bool,
    /// Each with the time by which it was over. The first two are kept for the thread's birth.
    pub steps: Vec<(Nanos, Step<Nanos>)>,
    pub time: Range<Nanos>,
    /// Whether the thread is there for most of the time range.
    pub lasts: bool,
    pub gaps: Vec<Gap>,
}

impl Step<Nanos> {
    const EMPTY: Self = Self {
        running: 0.0,
        sleeping: 0.0,
        waking: 0.0,
        nest: 0,
        is_mark: false,
        action: Action::Nothing,
        patience: 0.0,
    };
}

impl Draft {
    /// How many steps were over by `time`.
    pub fn place(&self, time: Nanos) -> usize {
        self.steps.partition_point(|&(end, _)| end <= time)
    }

    pub fn finish_all(drafts: Vec<Self>) -> Vec<Script> {
        let step = |&(_, Step { running, sleeping, waking, nest, is_mark, action, patience }): &(_, Step<Nanos>)| {
            let action = match action {
                Action::Nothing => Action::Nothing,
                Action::Take { lock, permits, queued } => Action::Take { lock, permits, queued },
                Action::Give { lock, permits } => Action::Give { lock, permits },
                Action::Await { thread, place, need } => {
                    Action::Await { thread, place: drafts[thread as usize].place(place) as u32, need }
                }
                Action::Post { channel } => Action::Post { channel },
                Action::Receive { channel, count, thread } => Action::Receive { channel, count, thread },
                Action::Clock(time) => Action::Clock(time),
            };
            Step { running, sleeping, waking, nest, is_mark, action, patience }
        };
        let script = |draft: &Self| Script {
            group: draft.group,
            is_virtual: draft.is_virtual,
            steps: draft.steps.iter().map(step).collect(),
            marks: draft.steps.iter().filter(|(_, step)| step.is_mark).count() as u64,
            length: (draft.time.end - draft.time.start).0 as f64,
        };
        drafts.iter().map(script).collect()
    }

    fn push(&mut self, time: Nanos, step: Step<Nanos>) -> usize {
        self.steps.push((self.steps.last().map_or(time, |&(last, _)| last.max(time)), step));
        self.steps.len() - 1
    }
}

/// Something in a thread's life that ends a step. At one instant, they come in this order.
#[derive(Clone, Copy)]
enum Turn<'a> {
    Resume(&'a Link),
    Wake(&'a Link),
    Close(&'a Hold),
    Touch(&'a Hold),
    Open(&'a Hold),
    Arrive,
}

fn turns<'a>(life: &'a Life, links: &'a Links) -> Vec<(Nanos, Turn<'a>)> {
    let (touches, holds) = life.holds.iter().partition::<Vec<_>, _>(|hold| hold.time.is_empty());
    let mut turns = Vec::from_iter(links.waits.iter().map(|link| (link.time.end, Turn::Resume(link))));
    turns.extend(links.wakes.iter().map(|link| (link.time.end, Turn::Wake(link))));
    turns.extend(holds.iter().map(|hold| (hold.time.end, Turn::Close(hold))));
    turns.extend(touches.iter().map(|hold| (hold.time.end, Turn::Touch(hold))));
    turns.extend(holds.iter().rev().map(|hold| (hold.time.start, Turn::Open(hold))));
    turns.extend(links.waits.iter().map(|link| (link.time.start, Turn::Arrive)));
    turns.sort_by_key(|&(time, _)| time);
    turns
}

/// Numbers the locks and the nests of all scripts.
pub struct Writer<'a> {
    log: &'a Log,
    /// By the lock and the start of a hold that must keep its turn: the thread and start of the one before.
    before: HashMap<(LockId, Nanos), (usize, Nanos)>,
    pub locks: Numbers<LockId>,
    pub nests: Numbers<(u32, StackId)>,
}

/// Where the writing of one script has got to.
#[derive(Default)]
struct Pen<'a> {
    draft: Draft,
    open: Vec<&'a Hold>,
    nest: u32,
    has_woken: bool,
    /// Merged holds are made longer at the cost of the work that follows, if that lies in no more holds than this.
    debt: (f32, usize),
    /// The step with which the current task began.
    task: Option<usize>,
    /// What is added once the thread holds no lock, since others may need its locks to get on.
    is_task_due: bool,
    leads: Vec<Action<Nanos>>,
}

impl<'a> Writer<'a> {
    pub fn new(log: &'a Log, links: &[Links]) -> Self {
        Self {
            log,
            before: links::turns_at_locks(log, links),
            locks: Numbers::default(),
            nests: Numbers::from_iter([Default::default()]),
        }
    }

    pub fn write(&mut self, life: &'a Life, links: &'a Links, group: usize) -> Draft {
        let (turns, own) = (turns(life, links), OwnTime::new(life, &links.idle));
        let Some((time, lasts)) = self.extent(life, links, &turns) else { return Draft { group, ..Draft::default() } };
        let (mut last, is_virtual, steps) = (time.start, life.is_virtual, vec![(time.start, Step::EMPTY); 2]);
        let mut pen =
            Pen { draft: Draft { group, is_virtual, steps, time, lasts, gaps: Vec::new() }, ..Pen::default() };
        for (time, turn) in turns {
            let step = pen.work(own.within(std::mem::replace(&mut last, time)..time));
            self.add(&mut pen, life, (time, turn), step);
            if pen.open.is_empty() {
                pen.catch_up(time);
            }
        }
        let (end, rest) = (pen.draft.time.end, pen.work(own.within(last..pen.draft.time.end)));
        pen.draft.push(end + Nanos(1), rest);
        pen.draft
    }

    /// The time that a script covers, and whether its thread lasts.
    fn extent(&self, life: &Life, links: &Links, turns: &[(Nanos, Turn)]) -> Option<(Range<Nanos>, bool)> {
        let (range, (first, last)) = (&self.log.range, (turns.first()?.0, turns.last()?.0));
        let (start, end) = links.idle.iter().fold((first, last), |all, it| (all.0.min(it.start), all.1.max(it.end)));
        if (end - start).0 < (range.end - range.start).0 / 2 {
            return Some((start..last, false));
        }
        // It was probably at work before its first hook and after its last, but for no longer than at other times.
        let own = OwnTime::new(life, &links.idle);
        let longest = turns.windows(2).map(|pair| own.within(pair[0].0..pair[1].0)).map(|[on, off, _]| on + off).max();
        let longest = longest.unwrap_or_default();
        Some((start.min(range.start).max(start - longest)..end.max(range.end).min(end + longest), true))
    }

    fn add(&mut self, pen: &mut Pen<'a>, life: &Life, (time, turn): (Nanos, Turn<'a>), step: Step<Nanos>) {
        match turn {
            Turn::Open(hold) => self.open(pen, life, hold, step),
            Turn::Close(hold) => self.close(pen, hold, step),
            Turn::Touch(hold) => {
                self.open(pen, life, hold, step);
                self.close(pen, hold, Step { nest: pen.nest, ..Step::EMPTY });
            }
            Turn::Arrive => _ = pen.draft.push(time, step),
            Turn::Resume(link) => {
                let (thread, (channel, count)) = (link.waker as u32, link.turn);
                let action = match link.is_reply {
                    true => Action::Await { thread, place: time, need: Need::Reply },
                    false => Action::Receive { channel, count, thread },
                };
                let patience = if pen.open.is_empty() {
                    0.0
                } else {
                    PATIENCE * ((time - link.time.start).0 as f32 + SLICE as f32)
                };
                pen.draft.push(time, Step { action, patience, is_mark: true, ..step });
                (pen.task, pen.is_task_due, pen.has_woken) = (None, true, true);
            }
            Turn::Wake(link) => {
                pen.draft.push(time, Step { action: Action::Post { channel: link.turn.0 }, ..step });
                pen.wake(link, Nanos((self.log.range.end - self.log.range.start).0 / LEAD));
            }
        }
    }

    /// A permit that changes hands is no lock in a replay: its waiters depend on the threads that gave it back.
    fn number(&mut self, hold: &Hold) -> Option<u32> {
        (!self.log.locks[&hold.lock].is_passed_on).then(|| self.locks.insert_full(hold.lock).0 as u32)
    }

    fn open(&mut self, pen: &mut Pen<'a>, life: &Life, hold: &'a Hold, mut step: Step<Nanos>) {
        let start = hold.time.start;
        let pauses = &life.pauses[life.pauses.partition_point(|pause| pause.time.end + AT_ONCE < start)..];
        let mut near = pauses.iter().take(3).filter(|pause| pause.time.start <= start);
        let wait = near.find(|pause| pause.cause == Cause::Lock && pause.lock == hold.lock);
        if pen.open.is_empty() && step.sleeping >= SHORTEST_GAP.0 as f32 {
            let end = wait.map_or(start, |wait| wait.time.start);
            let step = pen.draft.push(end, std::mem::replace(&mut step, Step::EMPTY));
            pen.draft.gaps.push(Gap { step, end, before: hold.stack });
        }
        if let Some(&(thread, place)) = self.before.get(&(hold.lock, start)).filter(|_| pen.open.is_empty())
            && let Some(lock) = self.number(hold)
        {
            let action = Action::Await { thread: thread as u32, place, need: Need::Turn(lock) };
            pen.draft.push(start, Step { action, ..std::mem::replace(&mut step, Step::EMPTY) });
        }
        let take = |lock| Action::Take { lock, permits: hold.permits, queued: wait.is_some() };
        pen.draft.push(start, Step { action: self.number(hold).map_or(Action::Nothing, take), is_mark: true, ..step });
        pen.open.push(hold);
        self.renest(pen);
    }

    fn close(&mut self, pen: &mut Pen<'a>, hold: &'a Hold, step: Step<Nanos>) {
        let action = self.number(hold).map_or(Action::Nothing, |lock| Action::Give { lock, permits: hold.permits });
        let merged = hold.merged.0 as f32;
        pen.draft.push(hold.time.end, Step { action, running: step.running + merged, ..step });
        pen.open.iter().rposition(|&open| std::ptr::eq(open, hold)).map(|place| pen.open.remove(place));
        if merged > 0.0 {
            pen.debt = (pen.debt.0 + merged, pen.open.len());
        }
        self.renest(pen);
    }

    fn renest(&mut self, pen: &mut Pen) {
        let innermost = &pen.open[pen.open.len().saturating_sub(DEEPEST_NEST)..];
        pen.nest = innermost.iter().fold(0, |outer, hold| self.nests.insert_full((outer, hold.stack)).0 as u32);
    }
}

impl Pen<'_> {
    fn work(&mut self, [running, sleeping, queued]: [Nanos; 3]) -> Step<Nanos> {
        let has_woken = std::mem::take(&mut self.has_woken) || sleeping >= SHORTEST_SLEEP;
        let waking = if has_woken { (queued.0 as f32).min(SLICE as f32) } else { 0.0 };
        let paid = if self.open.len() <= self.debt.1 { self.debt.0.min(running.0 as f32) } else { 0.0 };
        self.debt.0 -= paid;
        Step { running: running.0 as f32 - paid, sleeping: sleeping.0 as f32, waking, nest: self.nest, ..Step::EMPTY }
    }

    /// A thread that never ran out of tasks has no waits that tie it to those who gave them. But a task cannot begin
    /// before it is asked for, and no thread gets ever further ahead of one that it feeds.
    fn wake(&mut self, link: &Link, lead: Nanos) {
        let thread = link.waiter as u32;
        if !link.is_reply {
            return self.leads.push(Action::Await { thread, place: link.time.end - lead, need: Need::Lead });
        }
        let task = self.task.take().map(|task| &mut self.draft.steps[task]);
        if let Some((_, step)) = task.filter(|(begun, _)| link.time.start < *begun) {
            step.action = Action::Await { thread, place: link.time.start, need: Need::Request };
        }
        self.is_task_due = true;
    }

    /// These steps come after `time`, so that nobody who depends on what happened then waits for them too.
    fn catch_up(&mut self, time: Nanos) {
        for action in std::mem::take(&mut self.leads) {
            self.draft.push(time + Nanos(1), Step { action, ..Step::EMPTY });
        }
        if std::mem::take(&mut self.is_task_due) {
            self.task = Some(self.draft.push(time + Nanos(1), Step::EMPTY));
        }
    }
}
