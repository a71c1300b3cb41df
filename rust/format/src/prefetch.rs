//! Decodes the next few chunks of a trace in parallel.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crate::Warning;
use crate::chunk::Payload;
use crate::decoder::Chunk;
use crate::scanner::Scanner;

/// Decoding is about a third of the work, so more threads would only wait for the reader's caller.
const MOST_THREADS: usize = 3;

/// A smaller chunk is decoded sooner than a thread is started.
const WORTH_A_THREAD: usize = 32 << 10;

type Decoded = Result<Chunk, Warning>;

enum Job {
    Done(Box<Decoded>),
    Running(JoinHandle<Decoded>),
}

pub(crate) struct Prefetch<R> {
    scanner: Scanner<R>,
    /// In the order of the file.
    jobs: VecDeque<Job>,
    threads: usize,
}

impl<R: Read> Prefetch<R> {
    pub fn new(scanner: Scanner<R>) -> Self {
        let spare_cores = thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        Self { scanner, jobs: VecDeque::new(), threads: spare_cores.min(MOST_THREADS) }
    }

    /// The number of bytes read so far.
    pub fn offset(&self) -> u64 {
        self.scanner.offset()
    }

    /// The next chunk, or a warning about what stands in its place.
    pub fn next(&mut self) -> Option<Decoded> {
        // Small chunks are not read ahead, so that those of a live pipe are passed on as they come.
        while self.jobs.len() <= self.threads && !matches!(self.jobs.front(), Some(Job::Done(_))) {
            let offset = self.scanner.offset();
            let job = match self.scanner.next() {
                Some(Ok(payload)) => self.begin(payload, offset),
                Some(Err(warning)) => Job::Done(Box::new(Err(warning))),
                None => break,
            };
            self.jobs.push_back(job);
        }
        Some(match self.jobs.pop_front()? {
            Job::Done(decoded) => *decoded,
            Job::Running(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        })
    }

    fn begin(&self, payload: Payload, offset: u64) -> Job {
        let payload = Arc::new(payload);
        if self.threads > 0 && payload.record_bytes >= WORTH_A_THREAD {
            let shared = Arc::clone(&payload);
            if let Ok(thread) = thread::Builder::new().spawn(move || decode(&shared, offset)) {
                return Job::Running(thread);
            }
        }
        Job::Done(Box::new(decode(&payload, offset)))
    }
}

fn decode(payload: &Payload, offset: u64) -> Decoded {
    payload.inflate().and_then(|records| Chunk::decode(&records)).map_err(|reason| Warning::Damaged { offset, reason })
}
