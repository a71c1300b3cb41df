//! The waits that have begun and not ended, by their ids.

use evtrace_format::WaitId;
use foldhash::HashMap;

use super::OpenWait;
use crate::keys::entry;

/// Ids below this index an array. The tracer uses them again, so they go beyond only if as many threads have waited.
const DENSE: usize = 1 << 12;

#[derive(Default)]
pub(super) struct OpenWaits {
    dense: Vec<Option<OpenWait>>,
    sparse: HashMap<WaitId, OpenWait>,
}

impl OpenWaits {
    #[inline]
    pub fn get_mut(&mut self, wait: WaitId) -> Option<&mut OpenWait> {
        match wait.0 as usize {
            index @ ..DENSE => self.dense.get_mut(index)?.as_mut(),
            _ => self.sparse.get_mut(&wait),
        }
    }

    /// The wait is made in its place, since copying fields that were just stored would stall.
    #[inline]
    pub fn insert(&mut self, wait: WaitId, open: impl FnOnce() -> OpenWait) {
        match wait.0 as usize {
            index @ ..DENSE => {
                let place = entry(&mut self.dense, index);
                *place = Some(open());
            }
            _ => _ = self.sparse.insert(wait, open()),
        }
    }

    #[inline]
    pub fn remove(&mut self, wait: WaitId) -> Option<OpenWait> {
        match wait.0 as usize {
            index @ ..DENSE => self.dense.get_mut(index)?.take(),
            _ => self.sparse.remove(&wait),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (WaitId, &OpenWait)> {
        let dense = (0..).zip(&self.dense).filter_map(|(id, open)| Some((WaitId(id), open.as_ref()?)));
        dense.chain(self.sparse.iter().map(|(&wait, open)| (wait, open)))
    }
}
