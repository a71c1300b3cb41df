//! Tells a lock that will never be given back from one that is held for long.

use evtrace_format::{Fate, Nanos};
use foldhash::{HashMap, HashSet};

use super::holdings::{Bond, Holding, Scene};
use super::shares::Habit;
use super::{LockHandle, LockState};
use crate::sources::LASTING;
use crate::vm::{Grip, JavaThread, RawFrame, Status};

/// Nothing is said of a thread with a deeper stack.
const DEEPEST: usize = 512;

/// One census reads the code on so many stacks. Beyond that, it knows only who has ended or is back in a pool.
const MOST_READINGS: usize = 128;

/// A lock that does not name its holders is judged once it has stood still for this long.
const LONG_STILL: Nanos = Nanos::millis(1500);

/// Where the workers of a pool wait for their next task. Some servers have their own copy of the first class.
const POOLS: [(&[u8], &[u8]); 2] = [(b"/ThreadPoolExecutor", b"getTask"), (b"/ForkJoinPool", b"awaitWork")];

/// The locks whose methods are known in code.
const SEMAPHORE: &str = "java/util/concurrent/Semaphore";
const STAMPED: &str = "java/util/concurrent/locks/StampedLock";
const KNOWN: [&str; 4] = [
    "java/util/concurrent/locks/ReentrantLock",
    "java/util/concurrent/locks/ReentrantReadWriteLock",
    SEMAPHORE,
    STAMPED,
];

/// Gives the leaked ones their fates, and adds those that only the code on the stacks shows. `earlier` is what the
/// census before has found.
pub(super) fn judge(scene: &Scene, holdings: &mut Vec<Holding>, earlier: &[Holding]) {
    let mut judge = Judge { scene, readings: 0 };
    judge.owners(holdings, earlier);
    let leaked: HashSet<_> = holdings.iter().filter(|it| it.fate.is_some()).map(|it| it.lock).collect();
    for (&lock, &mark) in scene.marks.iter().filter(|(lock, _)| !leaked.contains(lock)) {
        judge.by_elimination(lock, mark, holdings);
    }
    // Where the world runs on, an owner may have let go before it was looked at.
    let has_moved =
        |it: &Holding| !scene.manager.sources.locks.get(it.lock).is_some_and(|state| it.goes_on(scene.manager, state));
    holdings.iter_mut().filter(|it| has_moved(it)).for_each(|it| it.fate = None);
}

impl LockState {
    /// Which of the [`KNOWN`] locks it is. All pools are of one sort.
    fn sort(&self) -> Option<&'static str> {
        if self.is_pool() {
            return Some("pool");
        }
        let class = self.details.lock().as_ref()?.lock.class.replace('.', "/");
        KNOWN.into_iter().find(|&known| class.split('$').next() == Some(known))
    }

    fn habit(&self) -> Habit {
        self.details.lock().as_ref().map_or(Habit::Unseen, |details| details.shares.habit)
    }
}

struct Judge<'a> {
    scene: &'a Scene<'a>,
    readings: usize,
}

impl Judge<'_> {
    /// Judges the holds that only their owners would end.
    fn owners(&mut self, holdings: &mut [Holding], earlier: &[Holding]) {
        let Scene { manager, world, time, .. } = *self.scene;
        // An owner that has left cannot mend that by taking the lock again.
        let key = |it: &Holding| (it.lock, it.since, it.owner);
        let known: HashMap<_, _> = earlier.iter().filter_map(|it| Some((key(it), it.fate?))).collect();
        let mut alive = HashMap::<u64, Vec<_>>::default();
        for holding in holdings.iter_mut().filter(|it| time - it.since >= LASTING) {
            let Some(state) = manager.sources.locks.get(holding.lock) else { continue };
            let is_tied = match holding.bond {
                Bond::Scoped => false,
                // A program's own synchronizer may go on naming an owner that has let go.
                Bond::Owned => holding.shared || state.is_held_exclusively() || state.is_resting(),
                Bond::Loose if state.is_pool() => manager.is_up_to_taker(state, time - holding.since),
                Bond::Loose => holding.owner != 0 && state.habit() == Habit::Kept,
            };
            if !is_tied {
                continue;
            }
            holding.fate = known.get(&key(holding)).copied();
            match self.scene.status(holding.owner) {
                Some(Status::Ended) => holding.fate = Some(Fate::Ended),
                Some(_) => alive.entry(holding.owner).or_default().push((holding, state.sort())),
                None if world.has_virtual_threads() => {}
                None => holding.fate = Some(Fate::Ended),
            }
        }
        if !alive.is_empty() {
            world.for_each_thread(&mut |thread, _| {
                for (holding, sort) in alive.remove(&thread.id()).into_iter().flatten() {
                    holding.fate = self.look_at(thread, sort).and_then(|it| it.fate()).or(holding.fate);
                }
            });
        }
    }

    /// A permit or a stamp that was taken before anyone waited has no known holder. It is leaked if no thread is in code
    /// that could give it back. If only a waiter is, that one waits for itself.
    fn by_elimination(&mut self, lock: LockHandle, mark: Nanos, holdings: &mut Vec<Holding>) {
        let Scene { manager, world, time, .. } = *self.scene;
        let Some(state) = manager.sources.locks.get(lock).filter(|it| it.has_waiters() && time - mark >= LONG_STILL)
        else {
            return;
        };
        // Where permits have come back from other threads, a timer may well bring the next.
        let is_kept = state.habit() == Habit::Kept || state.released_at.get() == Nanos::ZERO;
        let sort = state.sort().filter(|&sort| sort == STAMPED || sort == SEMAPHORE && is_kept);
        if sort.is_none() || self.readings + self.scene.threads.len() > MOST_READINGS || world.has_virtual_threads() {
            return;
        }
        let waits = self.scene.waits.iter().filter(|wait| self.scene.lock_of(wait) == Some(lock));
        let waiters: HashSet<_> = waits.map(|wait| wait.java_id).collect();
        let (mut fates, mut keepers, mut is_open) = (HashMap::default(), Vec::new(), false);
        world.for_each_thread(&mut |thread, _| match (!is_open).then(|| self.look_at(thread, sort)).flatten() {
            Some(Look { grip: Some(Grip::Took), .. }) if waiters.contains(&thread.id()) => keepers.push(thread.id()),
            Some(Look { grip: Some(_), .. }) if waiters.contains(&thread.id()) => {
                is_open |= self.scene.status(thread.id()) != Some(Status::Parked);
                fates.insert(thread.id(), Fate::Elsewhere);
            }
            Some(look) => is_open |= look.fate().map(|fate| fates.insert(thread.id(), fate)).is_none(),
            None => {}
        });
        if is_open
            || fates.is_empty() && keepers.is_empty()
            || !keepers.is_empty() && sort != Some(STAMPED)
            || !state.is_still_at(mark)
        {
            return;
        }
        let (since, at_least, shared, bond, fate) = (state.armed_at.get(), true, true, Bond::Loose, None);
        let unseen = Holding { lock, mark, owner: 0, since, at_least, shared, bond, fate };
        if !keepers.is_empty() {
            holdings.retain(|it| it.lock != lock);
            return holdings.extend(keepers.into_iter().map(|owner| Holding { owner, bond: Bond::Owned, ..unseen }));
        }
        if holdings.iter().all(|it| it.lock != lock) {
            holdings.push(unseen);
        }
        for holding in holdings.iter_mut().filter(|it| it.lock == lock) {
            let gone = if holding.owner == 0 { Fate::Untraced } else { Fate::Ended };
            holding.fate = Some(fates.get(&holding.owner).copied().unwrap_or(gone));
        }
    }

    /// `None` if the thread runs no Java code.
    fn look_at(&mut self, thread: &dyn JavaThread, sort: Option<&str>) -> Option<Look> {
        let mut frames = [RawFrame::default(); DEEPEST];
        let walk = Some(thread.walk(&mut frames, DEEPEST)).filter(|walk| walk.frames > 0)?;
        let (frames, mut is_pooled) = (&frames[..walk.frames], false);
        for &frame in frames.iter().filter(|_| walk.complete) {
            thread.resolve(frame, &mut |source| {
                is_pooled |=
                    POOLS.iter().any(|&(class, method)| source.class.ends_with(class) && source.method == method);
            });
        }
        self.readings += 1;
        let sort = sort.filter(|_| walk.complete && self.readings <= MOST_READINGS);
        Some(Look { is_pooled, grip: sort.and_then(|sort| thread.grip(frames, sort.as_bytes())) })
    }
}

/// What a thread's stack shows.
struct Look {
    is_pooled: bool,
    grip: Option<Grip>,
}

impl Look {
    /// `None` if the thread may still be in the code that took the lock.
    fn fate(&self) -> Option<Fate> {
        match self.grip {
            None | Some(Grip::Free | Grip::Doubtful) if self.is_pooled => Some(Fate::Pooled),
            Some(Grip::Free) => Some(Fate::Elsewhere),
            _ => None,
        }
    }
}
