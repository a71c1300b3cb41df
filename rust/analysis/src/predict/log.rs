//! Sorts the events of one recording by thread.

use std::ops::Range;

use evtrace_format::{
    Body, Catalog, Cause, Cores, Event, LockId, LockKind, Nanos, Outcome, Ran, Section, StackId, Thread, ThreadId,
    Wait, WaitId,
};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::machine::SLICE;

/// A [`Section`], cut to the time range.
#[derive(Clone)]
pub struct Hold {
    pub time: Range<Nanos>,
    pub lock: LockId,
    pub stack: StackId,
    /// Zero if it is exclusive.
    pub permits: u32,
    /// The time of the skipped holds for which it stands.
    pub merged: Nanos,
    pub begun_unseen: bool,
}

/// A wait for a lock or for work, cut to the time range. One that another thread ends lasts until that acts.
#[derive(Clone)]
pub struct Pause {
    pub time: Range<Nanos>,
    pub lock: LockId,
    pub stack: StackId,
    pub cause: Cause,
    pub outcome: Outcome,
    /// Its place among the lives, and its stack.
    pub waker: Option<(usize, StackId)>,
}

/// What one thread did. Each list is in the order of the ends.
#[derive(Default)]
pub struct Life {
    /// Under its latest name.
    pub thread: ThreadId,
    pub holds: Vec<Hold>,
    pub pauses: Vec<Pause>,
    pub running: Vec<Range<Nanos>>,
    pub queued: Vec<Range<Nanos>>,
    pub is_virtual: bool,
    is_on_carrier: bool,
    /// The kind of the lock on which it is blocked.
    blocked_on: Option<LockKind>,
    woken_ago: Nanos,
}

impl Life {
    /// What a carrier does is the work of its virtual threads.
    pub fn is_carrier(&self) -> bool {
        self.is_on_carrier && !self.is_virtual
    }
}

/// What is seen of a lock. All but `count` go by the whole recording.
#[derive(Default)]
pub struct Usage {
    pub is_ever_exclusive: bool,
    pub most_taken: u32,
    pub is_passed_on: bool,
    /// The sum of the handoffs, and how many sections had one.
    pub handoff: (Nanos, u64),
    /// How many holds there were, by the sections and by the runs of short holds.
    pub count: [u64; 2],
    /// How many threads are blocked, and since when any has been.
    waiters: (u32, Nanos),
}

struct Blocking {
    lock: LockId,
    life: Option<usize>,
    since: Nanos,
}

#[derive(Default)]
pub struct Log {
    pub range: Range<Nanos>,
    /// By Java id, since a thread may change its name.
    pub lives: IndexMap<u64, Life, foldhash::fast::RandomState>,
    pub locks: HashMap<LockId, Usage>,
    pub cores: Vec<(Nanos, Cores)>,
    /// The time in the range from which events are missing.
    pub lossy: Nanos,
    blocked: HashMap<WaitId, Blocking>,
}

impl Log {
    pub fn add(&mut self, &Event { time, body }: &Event, catalog: &Catalog) {
        match body {
            Body::Section(section) => self.add_section(section, time, catalog),
            Body::ShortHolds(run) if self.range.contains(&time) => {
                self.locks.entry(run.lock).or_default().count[1] += u64::from(run.count);
            }
            Body::WaitBegin(begin) if catalog.lock(begin.lock).is_some_and(|lock| !lock.is_vm_lock()) => {
                self.block(begin.wait, begin.lock, time - begin.age);
                self.name_waiter(begin.wait, begin.thread, catalog);
            }
            Body::Waiter(waiter) => self.name_waiter(waiter.wait, waiter.thread, catalog),
            Body::WaitEnd(end) => self.unblock(end.wait, end.outcome, time),
            Body::Woken(woken) => {
                self.place(woken.thread, catalog).into_iter().for_each(|life| self.lives[life].woken_ago = woken.age);
            }
            Body::Wait(wait) if wait.cause != Cause::Lock => self.add_wait(wait, time, catalog),
            Body::Ran(ran) => self.add_ran(ran, time),
            Body::Cores(cores) => self.cores.push((time, cores)),
            Body::Loss(loss) => {
                self.lossy += self.cut(time..time + loss.span).map_or(Nanos::ZERO, |it| it.end - it.start)
            }
            _ => {}
        }
    }

    /// The recording ends.
    pub fn close(&mut self, time: Nanos, catalog: &Catalog) {
        self.range.end = self.range.end.min(time);
        for wait in Vec::from_iter(self.blocked.keys().copied()) {
            self.unblock(wait, Outcome::Unfinished, time);
        }
        self.size_pools(catalog);
    }

    /// A pool does not tell its size. It has had a waiter, so that is the most loans that were out at once.
    fn size_pools(&mut self, catalog: &Catalog) {
        let is_loan = |hold: &&Hold| catalog.lock(hold.lock).is_some_and(|lock| lock.kind == LockKind::Pool);
        let loans = self.lives.values().flat_map(|life| &life.holds).filter(is_loan);
        let mut ends = Vec::from_iter(loans.flat_map(|it| [(it.lock, it.time.start, 1), (it.lock, it.time.end, -1)]));
        ends.sort_unstable();
        let mut out = 0i64;
        for (pool, _, change) in ends {
            out += change;
            self.locks.entry(pool).and_modify(|usage| usage.most_taken = usage.most_taken.max(out.max(0) as u32));
        }
    }

    fn cut(&self, time: Range<Nanos>) -> Option<Range<Nanos>> {
        let (start, end) = (time.start.max(self.range.start), time.end.min(self.range.end));
        (start <= end).then_some(start..end)
    }

    fn place(&mut self, thread: ThreadId, catalog: &Catalog) -> Option<usize> {
        let &Thread { java_id, is_virtual, .. } = catalog.thread(thread)?;
        let entry = self.lives.entry(java_id);
        let (place, life) = (entry.index(), entry.or_default());
        (life.thread, life.is_virtual) = (thread, is_virtual);
        Some(place)
    }

    fn add_section(&mut self, section: Section, end: Nanos, catalog: &Catalog) {
        let Section { lock, stack, duration, held, count, handoff, permits, begun_unseen, .. } = section;
        let usage = self.locks.entry(lock).or_default();
        usage.is_ever_exclusive |= permits == 0;
        usage.most_taken = usage.most_taken.max(section.taken);
        usage.is_passed_on |= section.passed_on;
        // What a longer handoff took was a core, for which a replay makes threads wait by itself.
        if handoff > Nanos::ZERO && count > 0 {
            usage.handoff =
                (usage.handoff.0 + handoff.min(Nanos(SLICE as u64 * u64::from(count))), usage.handoff.1 + 1);
        }
        usage.count[0] += if self.range.contains(&end) { count.into() } else { 0 };
        // Of a hold whose beginning was not seen, only the part that had waiters is certain.
        let start = match (count, begun_unseen, usage.waiters) {
            (0, ..) | (_, true, (0, _)) => end,
            (_, true, (_, since)) => since.clamp(end - duration, end),
            _ => end - duration,
        };
        if let Some((time, life)) = self.cut(start..end).zip(self.place(section.thread, catalog)) {
            self.lives[life].holds.push(Hold { time, lock, stack, permits, merged: held - duration, begun_unseen });
        }
    }

    fn block(&mut self, wait: WaitId, lock: LockId, since: Nanos) {
        // A wait is restated after a loss, which may also have taken the end of an earlier one.
        if let Some(earlier) = self.blocked.insert(wait, Blocking { lock, life: None, since }) {
            self.forget(&earlier);
        }
        let (count, first) = &mut self.locks.entry(lock).or_default().waiters;
        (*count, *first) = (*count + 1, if *count == 0 { since } else { *first });
    }

    fn name_waiter(&mut self, wait: WaitId, thread: ThreadId, catalog: &Catalog) {
        if let Some((life, blocking)) = self.place(thread, catalog).zip(self.blocked.get_mut(&wait)) {
            (blocking.life, self.lives[life].blocked_on) = (Some(life), catalog.lock(blocking.lock).map(|it| it.kind));
        }
    }

    fn forget(&mut self, blocking: &Blocking) {
        self.locks.entry(blocking.lock).and_modify(|usage| usage.waiters.0 -= 1);
        blocking.life.into_iter().for_each(|life| self.lives[life].blocked_on = None);
    }

    fn unblock(&mut self, wait: WaitId, outcome: Outcome, end: Nanos) {
        let Some(blocking @ Blocking { lock, life, since }) = self.blocked.remove(&wait) else { return };
        self.forget(&blocking);
        if let Some((time, life)) = self.cut(since..end).zip(life) {
            let (stack, cause) = (StackId::UNKNOWN, Cause::Lock);
            self.lives[life].pauses.push(Pause { time, lock, stack, cause, outcome, waker: None });
        }
    }

    fn add_wait(&mut self, wait: Wait, time: Nanos, catalog: &Catalog) {
        let Wait { lock, stack, cause, duration, .. } = wait;
        let Some(life) = self.place(wait.thread, catalog) else { return };
        let end = time - std::mem::take(&mut self.lives[life].woken_ago);
        // A thread parks while it is blocked on a lock, too, and within a pool it may wait in any way.
        if self.lives[life].blocked_on.is_some_and(|kind| cause == Cause::Park || kind == LockKind::Pool) {
            return;
        }
        let outcome = if end > self.range.end { Outcome::Unfinished } else { wait.outcome };
        let waker =
            self.place(wait.waker, catalog).filter(|_| outcome == Outcome::Woken).map(|it| (it, wait.waker_stack));
        if let Some(time) = self.cut(time - duration..end) {
            self.lives[life].pauses.push(Pause { time, lock, stack, cause, outcome, waker });
        }
    }

    fn add_ran(&mut self, ran: Ran, time: Nanos) {
        let (start, end) = (time - ran.age - ran.duration, time - ran.age);
        let [running, queued] = [start..start + ran.running, end - ran.queued..end].map(|part| self.cut(part));
        let life = self.lives.entry(ran.thread).or_default();
        life.is_on_carrier |= ran.on_carrier;
        life.running.extend(running);
        life.queued.extend(queued.filter(|queued| !queued.is_empty()));
    }
}
