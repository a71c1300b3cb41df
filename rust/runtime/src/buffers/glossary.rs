//! The definitions that a Java consumer's buffers refer to, for a reader who has not seen them all.

use std::sync::Arc;

use parking_lot::Mutex;

/// The records of the definitions since their numbering last started. A clone stays as it is, and costs no copy.
#[derive(Clone, Default)]
pub(crate) struct Glossary {
    records: Arc<Mutex<Vec<u8>>>,
    len: usize,
}

impl Glossary {
    /// Only for the one from which the others were cloned.
    pub fn add(&mut self, record: &[u8]) {
        self.records.lock().extend(record);
        self.len += record.len();
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.records.lock()[..self.len].to_vec()
    }
}
