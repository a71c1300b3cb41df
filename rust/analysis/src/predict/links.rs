//! Decides what each wait depends on: a lock, a step of another thread, or only the passing of time.

use std::ops::Range;

use evtrace_format::{Catalog, Cause, LockId, Nanos, Outcome, StackId};
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::log::{Hold, Log, Pause};
use crate::frames;

/// One group of threads feeds another if it wakes that in this many of the 64 parts of the time range. What happens
/// only once or twice, as a start signal does, sets nobody's pace.
const RECURRING: u32 = 4;

/// A wait that another thread ended. Threads go by their places among the lives.
#[derive(Clone)]
pub struct Link {
    pub waiter: usize,
    pub waker: usize,
    pub time: Range<Nanos>,
    /// The waiter wanted the result of a task, and not the next piece of work.
    pub is_reply: bool,
    /// Otherwise any thread of the waker's group would have done. This is the channel from that group to the
    /// waiter's place in the code, and how many wakes that has had with this one.
    pub turn: (u32, u32),
}

/// What one thread waited for, and whom it woke.
#[derive(Default)]
pub struct Links {
    pub waits: Vec<Link>,
    pub wakes: Vec<Link>,
    /// The waits that are no work of its own. All others last as long in a replay as they did.
    pub idle: Vec<Range<Nanos>>,
}

struct Finder<'a> {
    log: &'a Log,
    catalog: &'a Catalog,
    /// When and by whom the permits that change hands were given back, in order.
    releases: HashMap<LockId, Vec<(Nanos, usize)>>,
    /// When each thread last let go of a lock, in order.
    ends: Vec<(Nanos, usize)>,
}

/// `groups` has a number for each life, which threads of one sort share. Also gives the number of wakes in each
/// channel.
pub fn find(log: &Log, groups: &[usize], catalog: &Catalog) -> (Vec<Links>, Vec<u32>) {
    let finder = Finder::new(log, catalog);
    let lives = || log.lives.values().enumerate().filter(|(_, life)| !life.is_carrier());
    let pauses = || lives().flat_map(|(waiter, life)| life.pauses.iter().map(move |pause| (waiter, pause)));
    let candidates = Vec::from_iter(pauses().map(|(waiter, pause)| finder.link(waiter, pause)));

    let (pair, mut parts) = (|link: &Link| (groups[link.waker], groups[link.waiter]), HashMap::<_, u64>::default());
    let width = (log.range.end - log.range.start).0 / 64 + 1;
    for link in candidates.iter().flatten() {
        *parts.entry(pair(link)).or_default() |= 1 << ((link.time.end - log.range.start).0 / width).min(63);
    }
    let (mut all, mut fed) = (Vec::from_iter(groups.iter().map(|_| Links::default())), HashSet::default());
    let (mut links, mut others) = (Vec::new(), Vec::new());
    for ((waiter, pause), link) in pauses().zip(candidates) {
        let Some(link) = link.filter(|link| parts[&pair(link)].count_ones() >= RECURRING) else {
            others.push((waiter, pause));
            continue;
        };
        fed.extend((groups[link.waker] != groups[waiter]).then_some((groups[waiter], pause.stack)));
        links.push((link, pause.stack));
    }
    links.sort_by_key(|(link, _)| link.time.end);
    let mut channels = IndexMap::<_, u32, RandomState>::default();
    for (mut link, stack) in links {
        let channel = channels.entry((pair(&link), stack));
        let number = channel.index() as u32;
        let count = channel.or_default();
        *count += 1;
        link.turn = (number, *count);
        all[link.waiter].idle.push(link.time.clone());
        all[link.waker].wakes.push(link.clone());
        all[link.waiter].waits.push(link);
    }
    for (waiter, pause) in others {
        let is_idle = match pause.cause {
            Cause::Lock => {
                !matches!(pause.outcome, Outcome::TimedOut | Outcome::Interrupted) && finder.has_holds(pause)
            }
            // It looked for work in vain, where it gets some at other times.
            _ => !all[waiter].waits.is_empty() && fed.contains(&(groups[waiter], pause.stack)),
        };
        all[waiter].idle.extend(is_idle.then(|| pause.time.clone()));
    }
    (all, channels.into_values().collect())
}

/// A hold in which its owner waits for another thread must keep its turn among those of its lock, since that thread
/// serves the owners in the order of the recording. Gives for the lock and start of each the thread and start of the
/// one before.
pub fn turns_at_locks(log: &Log, links: &[Links]) -> HashMap<(LockId, Nanos), (usize, Nanos)> {
    let mut holds = Vec::new();
    for (thread, (life, Links { waits, .. })) in log.lives.values().zip(links).enumerate() {
        let has_wait = |hold: &&Hold| {
            let later = waits.get(waits.partition_point(|link| link.time.end <= hold.time.start));
            later.is_some_and(|link| link.time.end <= hold.time.end)
        };
        holds.extend(life.holds.iter().filter(has_wait).map(|hold| (hold.lock, hold.time.start, thread)));
    }
    holds.sort_unstable();
    let pairs = holds.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 < pair[1].1);
    pairs.map(|pair| ((pair[1].0, pair[1].1), (pair[0].2, pair[0].1))).collect()
}

impl<'a> Finder<'a> {
    fn new(log: &'a Log, catalog: &'a Catalog) -> Self {
        let (mut releases, mut ends) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for (place, life) in log.lives.values().enumerate() {
            for hold in life.holds.iter().filter(|hold| log.locks[&hold.lock].is_passed_on) {
                releases.entry(hold.lock).or_default().push((hold.time.end, place));
            }
            ends.extend(life.holds.last().map(|hold| (hold.time.end, place)));
        }
        releases.values_mut().chain([&mut ends]).for_each(|times| times.sort_unstable());
        Self { log, catalog, releases, ends }
    }

    fn has_holds(&self, pause: &Pause) -> bool {
        self.log.locks.get(&pause.lock).is_some_and(|usage| usage.count[0] > 0)
    }

    fn link(&self, waiter: usize, pause: &Pause) -> Option<Link> {
        let latest = |times: &[(Nanos, usize)]| {
            let before = &times[..times.partition_point(|&(time, _)| time <= pause.time.end)];
            before.last().copied().filter(|&(time, _)| time >= pause.time.start && pause.outcome != Outcome::Unfinished)
        };
        let waker = pause.waker.filter(|&(waker, _)| !self.log.lives[waker].is_carrier());
        let (end, waker) = match waker {
            // The JDK's poller stands for a socket, as a blocking read does.
            Some((_, stack)) if self.is_in(stack, "sun.nio.ch.Poller", "") => return None,
            _ if pause.cause == Cause::Lock => latest(self.releases.get(&pause.lock)?)?,
            // No hook sees a thread end.
            _ if self.is_in(pause.stack, "java.lang.Thread", "join") => latest(&self.ends)?,
            waker => (pause.time.end, waker?.0),
        };
        let class = self.catalog.lock(pause.lock).map_or("", |lock| &lock.class);
        let is_reply = pause.cause != Cause::Lock && ["Future", "CountDownLatch"].iter().any(|it| class.contains(it));
        (waker != waiter).then_some(Link { waiter, waker, time: pause.time.start..end, is_reply, turn: (0, 0) })
    }

    /// Whether the JDK's frames at the top of a stack have a method of this class whose name begins so.
    fn is_in(&self, stack: StackId, class: &str, name: &str) -> bool {
        let methods = frames::all(self.catalog, stack).iter().filter_map(|frame| self.catalog.method(frame.method));
        methods.take_while(|it| frames::is_of_jdk(&it.class)).any(|it| it.class == class && it.name.starts_with(name))
    }
}
