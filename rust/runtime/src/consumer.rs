//! The queues and buffers as a Java program sees them: by handle, and every handle checked.
//!
//! Buffers are numbered as they are delivered. A *reader* is a thread that does nothing but consume, and takes only
//! the numbers of the recording in which it began. Any other thread takes those of the latest recording.

use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{error, fmt};

use evtrace_format::{Body, Event};
use foldhash::HashMap;
use parking_lot::{Condvar, Mutex, RwLock};

use crate::buffers::{Buffer, Glossary};
use crate::control::PATIENCE;
use crate::statistics::{Lost, Unreported};
use crate::writer::{self, Told};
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
    /// Its number. Whoever has not read the one before needs [`TraceManager::definitions_before`].
    pub delivery: u64,
}

#[derive(Default)]
struct Books {
    /// The flush queue.
    waiting: VecDeque<Box<Buffer>>,
    /// By handle: the buffer, and the thread that it mutes.
    loans: HashMap<i64, (Box<Buffer>, Option<u64>)>,
    last_loan: u64,
    /// The numbers of the buffers that are yet to be consumed.
    unconsumed: BTreeSet<u64>,
    last_delivery: u64,
    /// The number of the latest recording's first buffer.
    first_delivery: u64,
    /// The numbers that each reader may take. They end once it is to finish.
    readers: HashMap<u64, RangeInclusive<u64>>,
    /// The thread that last turned to the flush queue.
    last_consumer: u64,
    open: bool,
}

impl Books {
    /// The numbers that a thread may take.
    fn share(&self, thread: u64) -> RangeInclusive<u64> {
        let latest = self.first_delivery..=if self.open { u64::MAX } else { self.last_delivery };
        self.readers.get(&thread).cloned().unwrap_or(latest)
    }

    fn oldest_unconsumed(&self, numbers: &RangeInclusive<u64>) -> Option<u64> {
        self.unconsumed.range(numbers.start()..).next().copied().filter(|oldest| numbers.contains(oldest))
    }

    fn finish_readers(&mut self, chosen: impl Fn(u64) -> bool) {
        for (_, share) in self.readers.iter_mut().filter(|&(&thread, _)| chosen(thread)) {
            *share = *share.start()..=self.last_delivery.min(*share.end());
        }
    }
}

#[derive(Default)]
pub(crate) struct Consumer {
    books: Mutex<Books>,
    /// A buffer has come or is consumed, or a share has ended.
    changed: Condvar,
    /// For each thread whose events stay out of the trace, how many reasons there are for that.
    muted: RwLock<HashMap<u64, u32>>,
    metadata_reset: AtomicBool,
    /// What flushes have given it of the waits and holds that were going on.
    pub told: Mutex<Told>,
    /// What it has missed, though a file has not.
    pub lost: Unreported,
}

impl Consumer {
    /// Adds a buffer to the flush queue. One that has been there in this recording keeps its number.
    pub fn deliver(&self, mut buffer: Box<Buffer>) {
        let books = &mut *self.books.lock();
        if buffer.delivery < books.first_delivery.max(1) {
            books.unconsumed.remove(&buffer.delivery);
            books.last_delivery += 1;
            buffer.delivery = books.last_delivery;
            books.unconsumed.insert(buffer.delivery);
        }
        books.waiting.push_back(buffer);
        self.changed.notify_all();
    }

    /// How many buffers it has yet to finish with.
    pub fn backlog(&self) -> usize {
        self.books.lock().unconsumed.len()
    }

    /// Notes events that only it has missed.
    pub fn lose(&self, events: &[Event]) {
        for event in events {
            let count = if let Body::Loss(loss) = event.body { loss.count.into() } else { 1 };
            self.lost.add(Lost { since: event.time, count });
        }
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

    /// The next buffer of the flush queue that a thread may take.
    fn take(&self, thread: u64, wait: bool) -> Option<Box<Buffer>> {
        let mut books = self.books.lock();
        loop {
            let share = books.share(thread);
            let found = books.waiting.iter().position(|buffer| share.contains(&buffer.delivery));
            if wait || found.is_some() {
                books.last_consumer = thread;
            }
            if found.is_some() || !wait || *share.end() != u64::MAX {
                return books.waiting.remove(found?);
            }
            self.changed.wait(&mut books);
        }
    }

    fn end_loan(&self, handle: i64, consumed: bool) -> Result<Box<Buffer>, BadHandle> {
        let mut books = self.books.lock();
        let (mut buffer, borrower) = books.loans.remove(&handle).ok_or(BadHandle::Buffer(handle))?;
        borrower.inspect(|&thread| self.mute(thread, false));
        if consumed && books.unconsumed.remove(&std::mem::take(&mut buffer.delivery)) {
            self.changed.notify_all();
        }
        Ok(buffer)
    }

    fn with_loan<R>(&self, handle: i64, look: impl FnOnce(&Buffer) -> R) -> Result<R, BadHandle> {
        self.books.lock().loans.get(&handle).map(|(buffer, _)| look(buffer)).ok_or(BadHandle::Buffer(handle))
    }
}

/// Whether it is the flush queue, as opposed to the free queue.
fn is_flush_queue(handle: i64) -> Result<bool, BadHandle> {
    [FLUSH_QUEUE, FREE_QUEUE].contains(&handle).then_some(handle == FLUSH_QUEUE).ok_or(BadHandle::Queue(handle))
}

impl TraceManager {
    /// Lends the next buffer of a queue to the thread with the Java id `thread`. With `wait`, an
    /// empty queue gives `None` only once the recording has stopped, or the thread is a reader that is to finish.
    pub fn dequeue_buffer(&self, queue: i64, wait: bool, thread: u64) -> Result<Option<Loan>, BadHandle> {
        let (consumer, borrower) = (&self.consumer, is_flush_queue(queue)?.then_some(thread));
        let buffer = match borrower {
            Some(thread) => consumer.take(thread, wait),
            None if self.is_finishing(thread) => None,
            None if wait => self.pool.free.pop_or_wait(),
            None => self.pool.free.pop(),
        };
        let Some(buffer) = buffer else { return Ok(None) };
        let mut books = consumer.books.lock();
        books.last_loan += 1;
        let handle = books.last_loan.wrapping_mul(HANDLE_FACTOR) as i64;
        let loan = Loan { handle, bytes: buffer.bytes(), owner: buffer.owner, delivery: buffer.delivery };
        books.loans.insert(handle, (buffer, borrower));
        borrower.inspect(|&thread| consumer.mute(thread, true));
        Ok(Some(loan))
    }

    /// Ends a loan by putting the buffer on a queue, emptied if `reset` is set.
    pub fn enqueue_buffer(&self, queue: i64, buffer: i64, reset: bool) -> Result<(), BadHandle> {
        let to_flush = is_flush_queue(queue)?;
        let mut buffer = self.consumer.end_loan(buffer, reset || !to_flush)?;
        if reset {
            buffer.reset();
        }
        if to_flush {
            self.consumer.deliver(buffer)
        } else {
            self.pool.free.push(buffer)
        }
        Ok(())
    }

    /// Undoes [`Self::dequeue_buffer`].
    pub fn put_buffer_back(&self, queue: i64, buffer: i64) -> Result<(), BadHandle> {
        if !is_flush_queue(queue)? {
            return self.enqueue_buffer(queue, buffer, false);
        }
        let buffer = self.consumer.end_loan(buffer, false)?;
        self.consumer.books.lock().waiting.push_front(buffer);
        self.consumer.changed.notify_all();
        Ok(())
    }

    /// Ends a loan without putting the buffer on a queue.
    pub fn free_buffer(&self, buffer: i64) -> Result<(), BadHandle> {
        self.consumer.end_loan(buffer, true).map(|buffer| self.pool.retired.push(buffer))
    }

    /// How many buffers a queue has.
    pub fn queue_count(&self, queue: i64) -> Result<usize, BadHandle> {
        let books = self.consumer.books.lock();
        let waiting = books.waiting.iter().filter(|buffer| buffer.delivery >= books.first_delivery);
        Ok(if is_flush_queue(queue)? { waiting.count() } else { self.pool.free.len() })
    }

    /// The records of the definitions that earlier buffers had, and that this one may refer to.
    pub fn definitions_before(&self, buffer: i64) -> Result<Vec<u8>, BadHandle> {
        self.consumer.with_loan(buffer, |buffer| buffer.glossary.as_ref().map(Glossary::to_vec).unwrap_or_default())
    }

    /// Counts the events of a buffer from the byte `start` on as dropped, since its reader could not pass them on.
    pub fn lose_events(&self, buffer: i64, start: usize) -> Result<(), BadHandle> {
        let events: Vec<_> = self.consumer.with_loan(buffer, |buffer| buffer.read_events(start).collect())?;
        if self.mode().to_java() && self.mode().to_file() {
            self.consumer.lose(&events);
        } else {
            self.statistics.written.subtract(writer::account(self, &events, false));
        }
        Ok(())
    }

    /// Makes later buffers define again all that they refer to.
    pub fn reset_metadata(&self) {
        self.consumer.metadata_reset.store(true, Relaxed);
    }

    /// Declares that a thread is a reader from now on, or is one no longer.
    pub fn set_reader(&self, thread: u64, reading: bool) {
        self.consumer.mute(thread, reading);
        let mut books = self.consumer.books.lock();
        if reading || books.last_consumer == thread {
            books.last_consumer = if reading { thread } else { 0 };
        }
        let share = books.share(thread);
        _ = if reading { books.readers.insert(thread, share) } else { books.readers.remove(&thread) };
        self.discard_unwanted(&mut books);
    }

    /// Lets a reader take no buffer that comes after this call.
    pub fn finish_reader(&self, reader: u64) {
        self.consumer.books.lock().finish_readers(|thread| thread == reader);
        self.consumer.changed.notify_all();
    }

    /// Whether the thread is a reader that will get no further buffers.
    pub fn is_finishing(&self, reader: u64) -> bool {
        self.consumer.books.lock().readers.get(&reader).is_some_and(|share| *share.end() != u64::MAX)
    }

    /// The number of the newest buffer.
    pub fn last_delivery(&self) -> u64 {
        self.consumer.books.lock().last_delivery
    }

    /// Waits at most `patience` until those of the buffers up to `newest` that a reader may take are consumed.
    /// Says whether they are.
    pub fn await_buffers(&self, reader: u64, newest: u64, patience: Duration) -> bool {
        let mut books = self.consumer.books.lock();
        let share = books.share(reader);
        let numbers = *share.start()..=newest.min(*share.end());
        let is_left = |books: &mut Books| books.oldest_unconsumed(&numbers).is_some();
        !self.consumer.changed.wait_while_for(&mut books, is_left, patience).timed_out()
    }

    /// Does a [flush](Self::flush) for the thread with the Java id `thread`. With `wait`, returns
    /// once a Java consumer has finished with those buffers, or the recording has stopped.
    pub fn reclaim_buffers(&self, wait: bool, thread: u64) -> Result<(), ControlError> {
        let (consumer, wait) = (&self.consumer, wait && self.mode().to_java());
        if wait && (consumer.is_muted(thread) || consumer.books.lock().last_consumer == thread) {
            return Err(ControlError::State(
                "the consumer cannot wait for buffers to be consumed: it would wait for itself",
            ));
        }
        self.flush()?;
        let mut books = consumer.books.lock();
        let numbers = books.first_delivery..=books.last_delivery;
        let oldest = |books: &Books| {
            books.oldest_unconsumed(&numbers).filter(|_| wait && books.open && books.first_delivery == *numbers.start())
        };
        while let Some(awaited) = oldest(&books) {
            let is_left = |books: &mut Books| oldest(books) == Some(awaited);
            if consumer.changed.wait_while_for(&mut books, is_left, PATIENCE).timed_out() {
                return Err(ControlError::State("the consumer has given no buffer back for ten seconds"));
            }
        }
        Ok(())
    }

    /// Opens the queues for a new recording, or closes them, which wakes every thread that waits on them.
    pub(crate) fn set_queues_open(&self, open: bool) {
        self.pool.free.set_open(open);
        let mut books = self.consumer.books.lock();
        books.open = open;
        if open {
            *self.consumer.told.lock() = Told::default();
            self.consumer.lost.take();
            books.first_delivery = books.last_delivery + 1;
            self.discard_unwanted(&mut books);
        } else {
            books.finish_readers(|_| true);
        }
        self.consumer.changed.notify_all();
    }

    /// Frees the buffers of earlier recordings that no reader is left to take.
    fn discard_unwanted(&self, books: &mut Books) {
        for mut buffer in std::mem::take(&mut books.waiting) {
            let number = buffer.delivery;
            if number >= books.first_delivery || books.readers.values().any(|share| share.contains(&number)) {
                books.waiting.push_back(buffer);
            } else {
                books.unconsumed.remove(&std::mem::take(&mut buffer.delivery));
                self.pool.recycle(buffer);
            }
        }
    }
}
