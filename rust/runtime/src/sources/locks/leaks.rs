//! Tells a lock that will never be given back from one that is held for long.

use evtrace_format::Fate;
use foldhash::HashMap;

use super::holdings::{Bond, Holding, Scene};
use super::shares::Habit;
use crate::sources::LASTING;
use crate::vm::{JavaThread, RawFrame, Status};

/// Nothing is said of a thread with a deeper stack.
const DEEPEST: usize = 512;

/// Where the workers of a pool wait for their next task. Some servers have their own copy of the first class.
const POOLS: [(&[u8], &[u8]); 2] = [(b"/ThreadPoolExecutor", b"getTask"), (b"/ForkJoinPool", b"awaitWork")];

/// Gives the leaked ones their fates. `earlier` is what the census before has found.
pub(super) fn judge(scene: &Scene, holdings: &mut [Holding], earlier: &[Holding]) {
    let Scene { manager, world, time, .. } = *scene;
    // An owner that has left cannot mend that by taking the lock again.
    let key = |it: &Holding| (it.lock, it.since, it.owner);
    let known: HashMap<_, _> = earlier.iter().filter_map(|it| Some((key(it), it.fate?))).collect();
    let mut alive = HashMap::<u64, Vec<&mut Holding>>::default();
    for holding in holdings.iter_mut().filter(|it| time - it.since >= LASTING && is_tied_to_owner(scene, it)) {
        holding.fate = known.get(&key(holding)).copied();
        match scene.status(holding.owner) {
            Some(Status::Ended) => holding.fate = Some(Fate::Ended),
            Some(_) => alive.entry(holding.owner).or_default().push(holding),
            None if world.has_virtual_threads() => {}
            None => holding.fate = Some(Fate::Ended),
        }
    }
    if !alive.is_empty() {
        world.for_each_thread(&mut |thread, _| {
            for holding in alive.remove(&thread.id()).into_iter().flatten() {
                holding.fate = fate_of(thread).or(holding.fate);
            }
        });
    }
    // Where the world runs on, an owner may have let go before it was looked at.
    let has_moved = |it: &Holding| !manager.sources.locks.get(it.lock).is_some_and(|state| it.goes_on(state));
    holdings.iter_mut().filter(|it| has_moved(it)).for_each(|it| it.fate = None);
}

/// Whether only the owner would give the lock back, and could fail to.
fn is_tied_to_owner(scene: &Scene, holding: &Holding) -> bool {
    let Some(state) = scene.manager.sources.locks.get(holding.lock) else { return false };
    match holding.bond {
        Bond::Scoped => false,
        // A program's own synchronizer may go on naming an owner that has let go.
        Bond::Owned => holding.shared || state.is_held_exclusively() || state.is_resting(),
        Bond::Loose => {
            holding.owner != 0 && state.details.lock().as_ref().is_some_and(|it| it.shares.habit == Habit::Kept)
        }
    }
}

/// `None` if the thread may still be in the code that took the lock.
fn fate_of(thread: &dyn JavaThread) -> Option<Fate> {
    let mut frames = [RawFrame::default(); DEEPEST];
    let walk = Some(thread.walk(&mut frames, DEEPEST)).filter(|walk| walk.complete)?;
    let mut is_pooled = false;
    for &frame in &frames[..walk.frames] {
        thread.resolve(frame, &mut |source| {
            is_pooled |= POOLS.iter().any(|&(class, method)| source.class.ends_with(class) && source.method == method);
        });
    }
    is_pooled.then_some(Fate::Pooled)
}
