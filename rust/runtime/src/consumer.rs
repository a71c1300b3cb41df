//! The queues and buffers as a Java program sees them: by handle, and every handle checked.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{error, fmt};

use foldhash::HashMap;
use parking_lot::{Condvar, Mutex, RwLock};

use crate::buffers::{Buffer, Queue};
use crate::{ControlError, TraceManager};

/// The handle of the queue of buffers that await the consumer.
pub const FLUSH_QUEUE: i64 = 0x4556_5155_0000_0001;

/// The handle of the queue of buffers that await new events.
pub const FREE_QUEUE: i64 = 0x4556_5155_0000_0002;

/// Spreads buffer handles over all 64 bits, so that no arithmetic on one finds another.
const HANDLE_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// A handle that stands for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadHandle {
    /// It was given as a queue.
    Queue(i64),
    /// It was given as a buffer.
    Buffer(i64),
}

impl fmt::Display for BadHandle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Queue(handle) => write!(f, "{handle:#x} is not the handle of a queue"),
            Self::Buffer(handle) => write!(f, "{handle:#x} is not the handle of a dequeued buffer; is it stale?"),
        }
    }
}

impl error::Error for BadHandle {}

/// A buffer that Java has taken from a queue.
#[derive(Clone, Copy, Debug)]
pub struct Loan {
    /// Valid until the buffer is enqueued or freed, and never used again.
    pub handle: i64,
    /// The records. The memory stays mapped for ever, but is overwritten once the loan ends.
    pub bytes: *const [u8],
    /// The Java id of the platform thread that recorded the events, or zero for the tracer's own.
    pub owner: u64,
}

#[derive(Default)]
struct Books {
    /// By handle: the buffer, and the thread that it mutes.
    loans: HashMap<i64, (Box<Buffer>, Option<u64>)>,
    last_loan: u64,
    /// The delivery numbers of the buffers that are yet to be consumed.
    unconsumed: BTreeSet<u64>,
    last_delivery: u64,
    /// The thread that last turned to the flush queue.
    last_consumer: u64,
    open: bool,
}

pub(crate) struct Consumer {
    flush: Queue<Box<Buffer>>,
    books: Mutex<Books>,
    consumed: Condvar,
    /// For each thread whose events stay out of the trace, how many reasons there are for that.
    muted: RwLock<HashMap<u64, u32>>,
    metadata_reset: AtomicBool,
}

impl Consumer {
    pub fn new() -> Self {
        let (books, consumed, muted, metadata_reset) = Default::default();
        Self { flush: Queue::new(), books, consumed, muted, metadata_reset }
    }

    pub fn deliver(&self, mut buffer: Box<Buffer>) {
        let mut books = self.books.lock();
        books.last_delivery += 1;
        buffer.delivery = books.last_delivery;
        books.unconsumed.insert(buffer.delivery);
        self.flush.push(buffer);
    }

    pub fn is_muted(&self, thread: u64) -> bool {
        self.muted.read().contains_key(&thread)
    }

    pub fn take_metadata_reset(&self) -> bool {
        self.metadata_reset.swap(false, Relaxed)
    }

    fn mute(&self, thread: u64, on: bool) {
        let mut muted = self.muted.write();
        let reasons = muted.entry(thread).or_default();
        *reasons = if on { *reasons + 1 } else { reasons.saturating_sub(1) };
        if *reasons == 0 {
            muted.remove(&thread);
        }
    }

    fn end_loan(&self, handle: i64, consumed: bool) -> Result<Box<Buffer>, BadHandle> {
        let mut books = self.books.lock();
        let (mut buffer, borrower) = books.loans.remove(&handle).ok_or(BadHandle::Buffer(handle))?;
        borrower.inspect(|&thread| self.mute(thread, false));
        if consumed && books.unconsumed.remove(&std::mem::take(&mut buffer.delivery)) {
            self.consumed.notify_all();
        }
        Ok(buffer)
    }
}

impl TraceManager {
    /// Lends the next buffer of a queue to the thread with the Java id `thread`. With `wait`, an
    /// empty queue gives `None` only once nothing is being recorded.
    pub fn dequeue_buffer(&self, queue: i64, wait: bool, thread: u64) -> Result<Option<Loan>, BadHandle> {
        let borrower = (queue == FLUSH_QUEUE).then_some(thread);
        let queue = self.queue(queue)?;
        if wait {
            borrower.inspect(|&thread| self.consumer.books.lock().last_consumer = thread);
        }
        let Some(buffer) = (if wait { queue.pop_or_wait() } else { queue.pop() }) else { return Ok(None) };
        let mut books = self.consumer.books.lock();
        books.last_loan += 1;
        let handle = books.last_loan.wrapping_mul(HANDLE_FACTOR) as i64;
        let loan = Loan { handle, bytes: buffer.bytes(), owner: buffer.owner };
        books.loans.insert(handle, (buffer, borrower));
        if let Some(thread) = borrower {
            books.last_consumer = thread;
            self.consumer.mute(thread, true);
        }
        Ok(Some(loan))
    }

    /// Ends a loan by putting the buffer on a queue, emptied if `reset` is set.
    pub fn enqueue_buffer(&self, queue: i64, buffer: i64, reset: bool) -> Result<(), BadHandle> {
        let target = self.queue(queue)?;
        let mut buffer = self.consumer.end_loan(buffer, reset || queue == FREE_QUEUE)?;
        if reset {
            buffer.reset();
        }
        target.push(buffer);
        Ok(())
    }

    /// Ends a loan without putting the buffer on a queue.
    pub fn free_buffer(&self, buffer: i64) -> Result<(), BadHandle> {
        self.consumer.end_loan(buffer, true).map(|buffer| self.pool.retired.push(buffer))
    }

    /// How many buffers a queue has.
    pub fn queue_count(&self, queue: i64) -> Result<usize, BadHandle> {
        self.queue(queue).map(Queue::len)
    }

    /// Makes later buffers define again all that they refer to.
    pub fn reset_metadata(&self) {
        self.consumer.metadata_reset.store(true, Relaxed);
    }

    /// Declares that a thread does, or no longer does, nothing but consume the trace.
    pub fn set_reader(&self, thread: u64, reading: bool) {
        self.consumer.mute(thread, reading);
        let mut books = self.consumer.books.lock();
        if reading || books.last_consumer == thread {
            books.last_consumer = if reading { thread } else { 0 };
        }
    }

    /// Does a [flush](Self::flush) for the thread with the Java id `thread`. With `wait`, returns
    /// once a Java consumer has finished with those buffers, or the recording has stopped.
    pub fn reclaim_buffers(&self, wait: bool, thread: u64) -> Result<(), ControlError> {
        let consumer = &self.consumer;
        if wait && self.mode().to_java() && (consumer.is_muted(thread) || consumer.books.lock().last_consumer == thread)
        {
            return Err(ControlError::State(
                "the consumer cannot wait for buffers to be consumed: it would wait for itself",
            ));
        }
        self.flush()?;
        let wait = wait && self.mode().to_java();
        let mut books = consumer.books.lock();
        let newest = books.last_delivery;
        while wait && books.open && books.unconsumed.first().is_some_and(|&oldest| oldest <= newest) {
            consumer.consumed.wait(&mut books);
        }
        Ok(())
    }

    /// Closing the queues wakes every thread that waits on them.
    pub(crate) fn set_queues_open(&self, open: bool) {
        self.consumer.flush.set_open(open);
        self.pool.free.set_open(open);
        self.consumer.books.lock().open = open;
        self.consumer.consumed.notify_all();
    }

    fn queue(&self, handle: i64) -> Result<&Queue<Box<Buffer>>, BadHandle> {
        match handle {
            FLUSH_QUEUE => Ok(&self.consumer.flush),
            FREE_QUEUE => Ok(&self.pool.free),
            _ => Err(BadHandle::Queue(handle)),
        }
    }
}
