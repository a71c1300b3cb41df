//! Puts the waits for locks, or those for work, into a cube.

use evtrace_analysis::{Blocked, Chains, Counted, Detail, Label, Link, Observer, Owner, Source};
use evtrace_format::{Catalog, LockId, Nanos, StackId, ThreadId};
use foldhash::HashMap;

use super::crowd::{Crowd, DRAWN, Part};
use super::cube::{CARRIED, Cell, Column, Cube, Kind, aspects_of};
use super::hangs::Hangs;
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

/// The waiter of a chain, with its stack and lock; the root; and whether that is in a deadlock.
type Ends = (ThreadId, StackId, LockId, Owner, bool);

pub struct Waits {
    pub cube: Cube,
    pub survey: Survey,
    aspects: Aspects,
    has_chains: bool,
    chains: HashMap<(Ends, Vec<Link>), LabelId>,
    no_chain: Option<LabelId>,
    crowd: Crowd,
    /// Scratch space for one wait: its shares that are alike and lie in one slice are one part.
    parts: Vec<Part>,
}

impl Waits {
    pub fn new(source: Source) -> Self {
        let (has_chains, aspects) = (source == Source::Locks, aspects_of(source));
        let columns = aspects.iter().copied().map(Column::of).chain([Column::new("wait-length", Kind::Length)]);
        let columns = columns.chain(has_chains.then(|| Column::new("chain", Kind::Chain)));
        let cube = Cube::new(source.name(), columns, &["time", "waits", CARRIED, "sampled"]);
        let (survey, (chains, no_chain, crowd, parts)) = (Survey::new(source, Detail::Chains), Default::default());
        Self { cube, survey, aspects: Aspects::new(&aspects), has_chains, chains, no_chain, crowd, parts }
    }

    /// `start` is when the wait begins on the page.
    pub fn add(&mut self, wait: &Blocked, start: Nanos, hangs: &Hangs, labels: &mut Labels, catalog: &Catalog) {
        self.survey.blocked(wait, catalog);
        let time = start..start + (wait.end - wait.start);
        // The crowd's sums are by slices of the present width.
        if self.crowd.is_full() || !self.cube.covers(&time) && self.cube.width_with(&time) > self.cube.width {
            self.flush(labels, catalog);
        }
        self.cube.cover(time);
        self.divide(wait, start, hangs, labels, catalog);
        self.crowd.begin_wait(wait.thread, self.cube.rows.len(), catalog);
        let mut latest_slice = None;
        for index in 0..self.parts.len() {
            let mut part = self.parts[index];
            // The wait counts where it begins, and is carried into each later slice once.
            if latest_slice < Some(part.slice) {
                part.cell.figures[if latest_slice.replace(part.slice).is_none() { 1 } else { 2 }] = wait.count;
            }
            self.crowd.add(part).into_iter().for_each(|part| self.put(part, labels, catalog));
        }
    }

    /// Completes the cube. That is due before the next recording, whose process is another.
    pub fn flush(&mut self, labels: &mut Labels, catalog: &Catalog) {
        self.crowd.drain().into_iter().for_each(|part| self.put(part, labels, catalog));
        if self.crowd.has_merged {
            self.cube.is_thinned = true;
            self.cube.columns.iter_mut().for_each(|column| column.is_exact &= !DRAWN.contains(&column.name));
        }
    }

    #[inline]
    fn put(&mut self, Part { counted, length, chain, slice, cell }: Part, labels: &mut Labels, catalog: &Catalog) {
        let row = self.cube.row_of((counted, catalog.current_process(), [length, chain]), || {
            let own = self.aspects.row(counted, labels, catalog);
            own.chain([length]).chain(self.has_chains.then_some(chain)).collect()
        });
        self.cube.cells.entry((row, slice)).or_default().add(cell);
    }

    /// Leaves a wait's parts in `self.parts`.
    fn divide(&mut self, wait: &Blocked, start: Nanos, hangs: &Hangs, labels: &mut Labels, catalog: &Catalog) {
        let length = LENGTHS.partition_point(|&from| from <= (wait.end - wait.start).0 / wait.count) as u32 - 1;
        self.parts.clear();
        for (index, share) in wait.shares_with_time() {
            let (counted, chain) = (Counted::share(wait, index), self.chain(wait, index, hangs, labels, catalog));
            let start = start + (wait.interval(index).start - wait.start);
            for (slice, time) in self.cube.slices(start..start + share.time) {
                let cell = Cell { figures: [time, 0, 0, if share.sampled { time } else { 0 }], merged: 0 };
                let is_alike = |part: &&mut Part| (part.slice, part.chain, part.counted) == (slice, chain, counted);
                // On a hot lock, thousands of shares in a row go in turn to one sample and to the handoff.
                match self.parts.iter_mut().rev().take(2).find(is_alike) {
                    Some(part) => part.cell.add(cell),
                    None => self.parts.push(Part { counted, length, chain, slice, cell }),
                }
            }
        }
    }

    /// A share's chain as a path of threads, lines and the names of locks. If it ends in a deadlock, its nodes have
    /// the line 1.
    #[inline]
    fn chain(
        &mut self,
        wait: &Blocked,
        share: usize,
        hangs: &Hangs,
        labels: &mut Labels,
        catalog: &Catalog,
    ) -> LabelId {
        if wait.chain(share).is_empty() {
            return *self.no_chain.get_or_insert_with(|| labels.path([], catalog));
        }
        let is_deadlock = hangs.ends_in_deadlock(wait, share);
        let path = || {
            let mut steps = wait.steps(share, catalog);
            let locks = [wait.lock].into_iter().chain(wait.chain(share).iter().map(|link| link.lock));
            for (step, lock) in steps.chunks_exact_mut(Chains::STEP.len()).zip(locks) {
                step[2] = Label::lock_name(lock, catalog);
            }
            labels.path(steps.into_iter().map(|label| (label, is_deadlock.into())), catalog)
        };
        let ends = (wait.thread, wait.stack, wait.lock, wait.root(share), is_deadlock);
        *self.chains.entry((ends, wait.chain(share).into())).or_insert_with(path)
    }
}
