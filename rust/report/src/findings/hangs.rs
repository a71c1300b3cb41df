//! The waits that will never end, and why.

use std::cmp::Reverse;
use std::hash::Hash;

use evtrace_analysis::{Aspect, Label, Leaked, Link, Numbering, Owner, Starvation, frames};
use evtrace_format::{Catalog, Fate, LockId, StackId, Starved, ThreadId};
use evtrace_text::{Name, count, number};

use super::Sentence;

/// Of each sort of step, so many are shown.
const MOST_STEPS: usize = 5;

/// So many of a thread's frames show what it occupies a carrier with.
const MOST_FRAMES: usize = 6;

/// Why some threads are stuck at the end of a recording.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hang {
    /// `deadlock`, `leak` or `starvation`.
    pub sort: &'static str,
    /// What it is. This has no name from the program.
    pub title: String,
    /// What the first of its locks is called.
    pub name: Name,
    /// Each of its locks.
    pub locks: Vec<Label>,
    /// For starvation, the method that occupies most of the carriers.
    pub culprit: Option<Name>,
    /// What each thread does, and where: the innermost line first.
    pub steps: Vec<(Sentence, Vec<Name>)>,
    /// In a deadlock, each of these waits for the next, and the last for the first.
    pub cycle: Vec<Stuck>,
}

/// A thread that is still blocked.
#[derive(Clone, Debug)]
pub struct Stuck {
    /// The thread.
    pub thread: Name,
    /// What it waits for.
    pub lock: Name,
    /// Who holds that.
    pub owner: Name,
    /// Where it waits.
    pub line: Name,
    /// Its whole stack.
    pub stack: Name,
}

fn start() -> Sentence {
    Sentence::default()
}

/// Items that have the same key, the largest such group first.
fn grouped<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut keys, mut groups) = (Numbering::default(), Vec::<Vec<T>>::new());
    for item in items {
        match groups.get_mut(keys.insert_full(key(&item)).0) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups.sort_by_key(|group| Reverse(group.len()));
    groups
}

/// A step for each of the first few groups, and one that counts the threads of the others.
fn steps<T>(groups: &[Vec<T>], step: impl Fn(&[T]) -> (Sentence, Vec<Name>)) -> Vec<(Sentence, Vec<Name>)> {
    let (shown, others) = groups.split_at(groups.len().min(MOST_STEPS));
    let others = Some(others.iter().map(Vec::len).sum::<usize>() as u64).filter(|&others| others > 0);
    let others = others.map(|others| (start().text(format!("and {}", count(others, "more thread"))), Vec::new()));
    shown.iter().map(|group| step(group)).chain(others).collect()
}

/// Puts hangs into words.
pub(super) struct Teller<'a>(pub &'a Catalog);

impl Teller<'_> {
    pub fn deadlock(&self, cycle: &[Link]) -> Hang {
        let stuck = |(link, next): (&Link, &Link)| {
            let [thread, lock, line, stack] = [Aspect::Thread, Aspect::Lock, Aspect::Line, Aspect::Stack]
                .map(|aspect| self.name(aspect, link.lock, link.thread, link.stack));
            Stuck { thread, lock, owner: self.name(Aspect::Owner, next.lock, next.thread, next.stack), line, stack }
        };
        let all: Vec<_> = cycle.iter().zip(cycle.iter().cycle().skip(1)).map(stuck).collect();
        let step = |(link, Stuck { thread, owner, line, .. }): (&Link, &Stuck)| {
            let waits = self.lock(start().name(thread).text(" waits for "), link.lock);
            let sentence = match cycle {
                [_] => waits.text(", which it holds itself: it must let go before it asks for more"),
                _ => waits.text(", which ").name(owner).text(" holds"),
            };
            (sentence, vec![line.clone()])
        };
        let (title, steps) = (format!("Deadlock of {}", count(cycle.len() as u64, "thread")), cycle.iter().zip(&all));
        let steps = steps.map(step).collect();
        Hang { cycle: all, ..self.hang("deadlock", title, cycle.iter().map(|link| link.lock), steps) }
    }

    /// One for each name that the locks have.
    pub fn leaks(&self, leaks: &[Leaked]) -> Vec<Hang> {
        let mut groups = grouped(leaks, |leak| Label::lock_name(leak.lock, self.0));
        groups.sort_by_cached_key(|group| Reverse(group.iter().map(|leak| leak.waiters.len()).sum::<usize>()));
        groups.iter().map(|group| self.leak(group)).collect()
    }

    fn leak(&self, leaks: &[&Leaked]) -> Hang {
        let owners = leaks.iter().flat_map(|&leak| leak.owners.iter().map(move |&owner| vec![(leak, owner)]));
        let mut all = steps(&owners.collect::<Vec<_>>(), |one| {
            let (leak, (owner, fate)) = one[0];
            let is_semaphore = self.0.lock(leak.lock).is_some_and(|lock| lock.class.contains(".Semaphore$"));
            let (took, kept) = match (is_semaphore, leak.shared) {
                _ if self.0.lock(leak.lock).is_some_and(|lock| lock.kind == evtrace_format::LockKind::Pool) => {
                    (" borrowed from ", " and never gave it back")
                }
                (true, _) => (" took a permit of ", " and never released it"),
                (_, true) => (" took the read lock of ", " and never unlocked it"),
                _ => (" took ", " and never unlocked it"),
            };
            let who = if owner.is_known() { start().name(&self.thread(owner)) } else { start().text("Some thread") };
            let fate = match fate {
                Fate::Ended => ". That thread has ended",
                Fate::Pooled => ". That thread has gone back to its pool",
                Fate::Elsewhere => ". That thread has gone on to other code",
                Fate::Untraced => ". That was before anyone waited, and no thread is now in code that could",
            };
            (self.lock(who.text(took), leak.lock).text(kept).text(fate), Vec::new())
        });
        all.extend(self.waiting(leaks.iter().flat_map(|leak| &leak.waiters)));
        let advice = "Look for an exception or a return that skips the release, and put that in a finally block";
        all.push((start().text(advice), Vec::new()));
        let title = format!("Leak of {}", count(leaks.len() as u64, "lock"));
        self.hang("leak", title, leaks.iter().map(|leak| leak.lock), all)
    }

    pub fn starvation(&self, Starvation { starved, mounted, waiters, .. }: &Starvation) -> Hang {
        let groups = grouped(starved, |it| (Label::lock_name(it.lock, self.0), it.stack, it.holds));
        let mut all = steps(&groups, |group| {
            let (Starved { lock, stack, holds, .. }, threads) = (*group[0], group.iter().map(|it| it.thread));
            if holds {
                let sentence =
                    self.threads(self.lock(start(), lock).text(" is held, and its owner gets no carrier: "), threads);
                return (sentence, self.own_lines(stack, 1));
            }
            let sentence =
                self.threads(self.lock(start(), lock).text(" is free, but its waiter gets no carrier: "), threads);
            (sentence, vec![self.name(Aspect::Line, lock, ThreadId::UNKNOWN, stack)])
        });
        let place =
            |link: &&Link| Vec::from_iter(self.own_lines(link.stack, MOST_FRAMES).into_iter().map(|it| it.label));
        let occupants = grouped(mounted, |link| (place(link), Label::lock_name(link.lock, self.0)));
        all.extend(steps(&occupants, |group| {
            let (who, Link { stack, lock, .. }) = (self.threads(start(), group.iter().map(|it| it.thread)), *group[0]);
            let occupies = who.text(if group.len() == 1 { " occupies a carrier" } else { " occupy carriers" });
            let sentence =
                if lock.is_known() { self.lock(occupies.text(", pinned and waiting for "), lock) } else { occupies };
            (sentence, self.own_lines(stack, MOST_FRAMES))
        }));
        all.extend(self.waiting(waiters.iter()));
        let own = occupants.first().and_then(|group| self.own_frames(group[0].stack).next());
        let culprit = own.map(|at| frames::all(self.0, occupants[0][0].stack)[at].method);
        let culprit = culprit.map(|method| Name::new(Aspect::OwnerMethod, Label::method(method, self.0), self.0));
        let title = format!("Starvation of {}", count(grouped(starved, |it| it.thread).len() as u64, "virtual thread"));
        Hang { culprit, ..self.hang("starvation", title, groups.iter().flatten().map(|it| it.lock), all) }
    }

    fn hang(
        &self,
        sort: &'static str,
        title: String,
        locks: impl Iterator<Item = LockId>,
        steps: Vec<(Sentence, Vec<Name>)>,
    ) -> Hang {
        let locks = Numbering::from_iter(locks);
        let name = self.lock_name(locks.first().copied().unwrap_or_default());
        let locks = locks.into_iter().map(|lock| Label::lock(lock, self.0)).collect();
        Hang { sort, title, name, locks, culprit: None, steps, cycle: Vec::new() }
    }

    fn waiting<'l>(&self, waiters: impl Iterator<Item = &'l Link>) -> Vec<(Sentence, Vec<Name>)> {
        let line = |link: &Link| self.name(Aspect::Line, link.lock, link.thread, link.stack);
        steps(&grouped(waiters, |link| line(link).label), |group| {
            let who = self.threads(start(), group.iter().map(|link| link.thread));
            (who.text(if group.len() == 1 { " waits for it" } else { " wait for it" }), vec![line(group[0])])
        })
    }

    /// Goes on as in `writer`, `8 writer threads` or `8 threads`.
    fn threads(&self, before: Sentence, threads: impl Iterator<Item = ThreadId>) -> Sentence {
        let groups = grouped(threads, |&thread| Label::thread_group(thread, self.0));
        match &groups[..] {
            [only] if only.len() == 1 => before.name(&self.thread(only[0])),
            [only] => {
                let group = Name::new(Aspect::ThreadGroup, Label::thread_group(only[0], self.0), self.0);
                before.text(number(only.len() as u64) + " ").name(&group).text(" threads")
            }
            _ => before.text(count(groups.iter().map(Vec::len).sum::<usize>() as u64, "thread")),
        }
    }

    /// Goes on with what the source calls a lock, if that is known, and with which one it is.
    fn lock(&self, before: Sentence, lock: LockId) -> Sentence {
        let own = Name::new(Aspect::Lock, Label::lock(lock, self.0), self.0);
        match self.0.lock(lock).filter(|lock| !lock.name.is_empty()) {
            Some(_) => before.name(&self.lock_name(lock)).text(" (").name(&own).text(")"),
            None => before.name(&own),
        }
    }

    /// The depths of a stack's frames that are not the JDK's; or else that of its innermost.
    fn own_frames(&self, stack: StackId) -> impl Iterator<Item = usize> {
        let all = frames::all(self.0, stack);
        let own = Vec::from_iter((0..all.len()).filter(|&at| !frames::is_in_jdk(self.0, all[at])));
        let innermost = (own.is_empty() && !all.is_empty()).then_some(0);
        own.into_iter().chain(innermost)
    }

    /// Those as lines, and the first with what it calls in the JDK.
    fn own_lines(&self, stack: StackId, most: usize) -> Vec<Name> {
        let line = |at: usize| Name::new(Aspect::Line, Label::line(frames::all(self.0, stack)[at], self.0), self.0);
        let first = Name::new(Aspect::OwnerActivityLine, Label::activity(stack, self.0), self.0);
        [first].into_iter().chain(self.own_frames(stack).skip(1).map(line)).take(most).collect()
    }

    fn name(&self, aspect: Aspect, lock: LockId, thread: ThreadId, stack: StackId) -> Name {
        Name::new(aspect, Owner::Thread(thread, stack).label(lock, aspect, self.0), self.0)
    }

    fn thread(&self, thread: ThreadId) -> Name {
        Name::new(Aspect::Thread, Label::thread(thread, self.0), self.0)
    }

    fn lock_name(&self, lock: LockId) -> Name {
        Name::new(Aspect::LockName, Label::lock_name(lock, self.0), self.0)
    }
}
