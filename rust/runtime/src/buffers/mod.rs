//! Buffers, and the pool that bounds their number.

mod glossary;
mod queue;
mod slot;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use evtrace_format::{Event, Nanos, Records, Sink, limits};
pub(crate) use glossary::Glossary;
pub(crate) use queue::Queue;
pub(crate) use slot::Slot;

/// Small, so that thousands of threads can each have one; and any record fits.
pub(crate) const BUFFER_BYTES: usize = limits::RECORD_BYTES;

/// A run of whole records.
pub(crate) struct Buffer {
    /// Never freed: Java may keep a `ByteBuffer` over it for ever.
    bytes: &'static mut [u8; BUFFER_BYTES],
    len: usize,
    /// How many of the records are events.
    pub events: u64,
    /// The Java id of the platform thread that filled it; zero for the tracer itself.
    pub owner: u64,
    /// Its serial number while a Java consumer has yet to finish with it, or zero.
    pub delivery: u64,
    /// For a Java consumer: what the buffers before it have defined.
    pub glossary: Option<Glossary>,
}

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn room(&self) -> usize {
        BUFFER_BYTES - self.len
    }

    pub fn append(&mut self, record: &[u8]) {
        self.bytes[self.len..][..record.len()].copy_from_slice(record);
        self.len += record.len();
    }

    pub fn reset(&mut self) {
        (self.len, self.events, self.owner, self.glossary) = (0, 0, 0, None);
    }

    /// The events from the byte `start` on. Each has its full time.
    pub fn read_events(&self, start: usize) -> impl Iterator<Item = Event> {
        Records::new(self.bytes().get(start..).unwrap_or_default())
            .filter_map(|record| Event::read(record.ok()?, &mut Nanos(0)).ok()?)
    }
}

impl Sink for Buffer {
    #[inline]
    fn put(&mut self, byte: u8) {
        self.bytes[self.len] = byte;
        self.len += 1;
    }
}

/// All buffers. One goes from `free` to a thread, to `filled`, to the writer thread and back.
pub(crate) struct Pool {
    pub free: Queue<Box<Buffer>>,
    pub filled: Queue<Box<Buffer>>,
    /// Buffers that Java gave up. They are used again only in place of new memory.
    pub retired: Queue<Box<Buffer>>,
    allocated: AtomicUsize,
    limit: AtomicUsize,
}

impl Pool {
    pub fn new() -> Self {
        let (allocated, limit) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Self { free: Queue::new(), filled: Queue::new(), retired: Queue::new(), allocated, limit }
    }

    /// Sets how much memory the buffers may take, and readies the first few.
    pub fn set_budget(&self, bytes: usize) {
        self.limit.store((bytes / BUFFER_BYTES).max(2), Relaxed);
        for _ in self.free.len()..8 {
            self.grow().into_iter().for_each(|buffer| self.recycle(buffer));
        }
    }

    /// An empty buffer, or `None` if all are in use. Never waits for one.
    pub fn take(&self, owner: u64) -> Option<Box<Buffer>> {
        let mut buffer = self.free.pop().or_else(|| self.grow())?;
        buffer.reset();
        buffer.owner = owner;
        Some(buffer)
    }

    pub fn recycle(&self, mut buffer: Box<Buffer>) {
        buffer.reset();
        self.free.push(buffer);
    }

    /// Whether half of the buffers are in use, so that it is time to collect them.
    pub fn is_low(&self) -> bool {
        let (allocated, half) = (self.allocated.load(Relaxed), self.limit.load(Relaxed) / 2);
        allocated >= half && allocated.saturating_sub(self.free.len()) >= half
    }

    pub fn allocated(&self) -> usize {
        self.allocated.load(Relaxed)
    }

    fn grow(&self) -> Option<Box<Buffer>> {
        self.retired.pop().or_else(|| {
            let limit = self.limit.load(Relaxed);
            self.allocated.fetch_update(Relaxed, Relaxed, |count| (count < limit).then_some(count + 1)).ok()?;
            let bytes = Box::leak(Box::new([0; BUFFER_BYTES]));
            Some(Box::new(Buffer { bytes, len: 0, events: 0, owner: 0, delivery: 0, glossary: None }))
        })
    }
}
