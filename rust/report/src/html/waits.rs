//! Puts the waits for locks, or those for work, into a cube.

use evtrace_analysis::{Blocked, Counted, Detail, Link, Observer, Owner, Source};
use evtrace_format::{Catalog, LockId, Nanos, StackId, ThreadId};
use foldhash::HashMap;

use super::cube::{CARRIED, Column, Cube, Kind, aspects_of};
use super::labels::{Aspects, LabelId, Labels};
use crate::findings::Survey;

/// Where each class of the waits' lengths begins: 0, 1, 2, 5, 10, 20 and so on, up to some days.
pub const LENGTHS: [u64; 46] = {
    let (mut lengths, mut class) = ([0; 46], 1);
    while class < lengths.len() {
        lengths[class] = [1, 2, 5][(class - 1) % 3] * 10u64.pow((class as u32 - 1) / 3);
        class += 1;
    }
    lengths
};

/// Shares of one wait that are alike, and lie in one slice.
struct Part {
    counted: Counted,
    chain: LabelId,
    slice: u32,
    time: u64,
    sampled: u64,
}

/// The waiter of a chain, with its stack and lock, and the root.
type Ends = (ThreadId, StackId, LockId, Owner);

pub struct Waits {
    pub cube: Cube,
    pub survey: Survey,
    aspects: Aspects,
    has_chains: bool,
    chains: HashMap<(Ends, Vec<Link>), LabelId>,
    no_chain: Option<LabelId>,
    /// Scratch space for one wait.
    parts: Vec<Part>,
}

impl Waits {
    pub fn new(source: Source) -> Self {
        let (has_chains, aspects) = (source == Source::Locks, aspects_of(source));
        let columns = aspects.iter().copied().map(Column::of).chain([Column::new("wait-length", Kind::Length)]);
        let columns = columns.chain(has_chains.then(|| Column::new("chain", Kind::Chain)));
        let cube = Cube::new(source.name(), columns, &["time", "waits", CARRIED, "sampled"]);
        let (survey, (chains, no_chain, parts)) = (Survey::new(source, Detail::Chains), Default::default());
        Self { cube, survey, aspects: Aspects::new(&aspects), has_chains, chains, no_chain, parts }
    }

    /// `zero` is when the first slice begins.
    pub fn add(&mut self, wait: &Blocked, zero: Nanos, labels: &mut Labels, catalog: &Catalog) {
        self.survey.blocked(wait, catalog);
        self.cube.cover(wait.end - zero);
        let length = LENGTHS.partition_point(|&from| from <= (wait.end - wait.start).0 / wait.count) as u32 - 1;
        self.divide(wait, zero, labels, catalog);
        let mut latest_slice = None;
        for &Part { counted, chain, slice, time, sampled } in &self.parts {
            let row = self.cube.row_of((counted, catalog.current_process(), [length, chain]), || {
                let own = self.aspects.row(counted, labels, catalog);
                own.chain([length]).chain(self.has_chains.then_some(chain)).collect()
            });
            let before = latest_slice.replace(slice);
            let (begins, is_carried) = (before.is_none(), before.is_some_and(|before| before != slice));
            self.cube
                .add((row, slice), [time, u64::from(begins) * wait.count, u64::from(is_carried) * wait.count, sampled]);
        }
    }

    /// Leaves a wait's parts in `self.parts`.
    fn divide(&mut self, wait: &Blocked, zero: Nanos, labels: &mut Labels, catalog: &Catalog) {
        self.parts.clear();
        for (index, share) in wait.shares_with_time() {
            let (counted, chain) = (Counted::share(wait, index), self.chain(wait, index, labels, catalog));
            let start = wait.interval(index).start - zero;
            for (slice, time) in self.cube.slices(start..start + share.time) {
                let sampled = if share.sampled { time } else { 0 };
                let is_alike = |part: &&mut Part| (part.counted, part.chain, part.slice) == (counted, chain, slice);
                // On a hot lock, thousands of shares in a row go in turn to one sample and to the handoff.
                match self.parts.iter_mut().rev().take(2).find(is_alike) {
                    Some(part) => (part.time, part.sampled) = (part.time + time, part.sampled + sampled),
                    None => self.parts.push(Part { counted, chain, slice, time, sampled }),
                }
            }
        }
    }

    /// A share's chain as a path of threads, lines and locks.
    #[inline]
    fn chain(&mut self, wait: &Blocked, share: usize, labels: &mut Labels, catalog: &Catalog) -> LabelId {
        if wait.chain(share).is_empty() {
            return *self.no_chain.get_or_insert_with(|| labels.path([], catalog));
        }
        let ends = (wait.thread, wait.stack, wait.lock, wait.root(share));
        let path = || labels.path(wait.steps(share, catalog).into_iter().map(|label| (label, 0)), catalog);
        *self.chains.entry((ends, wait.chain(share).into())).or_insert_with(path)
    }
}
