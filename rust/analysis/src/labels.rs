//! The keys of reports, for those who keep their own rows.

use std::rc::Rc;

use evtrace_format::{Catalog, StackId, TextId, ThreadId};

use crate::allocations::Sample;
use crate::aspect::Subject;
use crate::charge::RootedCharge;
use crate::keys::Keys;
use crate::{Aspect, Blocked};

/// Numbers the keys that a [`Table`](crate::Table) would give to shares, from zero.
pub struct ShareLabels(Keys<RootedCharge>);

impl ShareLabels {
    /// For keys with these aspects.
    pub fn new(aspects: &[Aspect]) -> Self {
        Self(Keys::new(aspects))
    }

    /// The number of the key of the share with this index.
    pub fn number(&mut self, wait: &Blocked, share: usize, catalog: &Catalog) -> usize {
        self.0.number(RootedCharge::of(wait, share), catalog.current_process(), catalog)
    }

    /// A label for each aspect.
    pub fn key(&self, number: usize) -> Vec<Rc<str>> {
        self.0.key(number)
    }
}

/// Numbers the keys that [`Allocations`](crate::Allocations) would give to samples, from zero.
pub struct SampleLabels(Keys<Sample>);

impl SampleLabels {
    /// For keys with these aspects.
    pub fn new(aspects: &[Aspect]) -> Self {
        Self(Keys::new(aspects))
    }

    /// The number of a sample's key. For a sample of a method, `class` is unknown.
    pub fn number(&mut self, thread: ThreadId, stack: StackId, class: TextId, catalog: &Catalog) -> usize {
        self.0.number(Sample { subject: Subject::of(thread, stack), class }, catalog.current_process(), catalog)
    }

    /// A label for each aspect.
    pub fn key(&self, number: usize) -> Vec<Rc<str>> {
        self.0.key(number)
    }
}
