//! The waits that have begun and not ended, by their ids.

use evtrace_format::WaitId;
use foldhash::HashMap;

use super::OpenWait;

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

    #[inline]
    pub fn insert(&mut self, wait: WaitId, open: OpenWait) {
        match wait.0 as usize {
            index @ ..DENSE => {
                self.dense.resize(self.dense.len().max(index + 1), None);
                self.dense[index] = Some(open);
            }
            _ => _ = self.sparse.insert(wait, open),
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
