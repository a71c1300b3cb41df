//! Turns one chunk's records into definitions and events.

use crate::chunk::{INFO_TAG, LABEL_TAG};
use crate::definition::{LOCK_TAG, METHOD_TAG, STACK_TAG, THREAD_TAG};
use crate::schema::PENDING_TAG;
use crate::{
    Body, Catalog, ChunkInfo, Definition, Event, IdMap, Lock, LockId, Malformed, Method, MethodId, Nanos, Record,
    Records, Stack, StackId, Thread, ThreadId,
};

/// Events are kept in blocks of this many. One fits the fastest cache, and being of one size, they leave no holes
/// in the heap.
pub(crate) const BLOCK: usize = 256;

/// No event is shorter than this.
const LEAST_EVENT_BYTES: usize = 4;

/// A chunk on its own. The ids in it are the chunk's, until [`LocalIds`] translates them.
#[derive(Default)]
pub(crate) struct Chunk {
    pub info: ChunkInfo,
    /// Id `n` is at index `n - 1`. `None` is of a kind that this version does not know.
    pub definitions: Vec<Option<Definition>>,
    /// In time order, in blocks that are not empty.
    pub events: Vec<Vec<Event>>,
    /// Events that count only if no later chunk comes.
    pub pending: Vec<Event>,
    /// Events of types that this version does not know.
    pub skipped: u64,
    /// Events that the tracer says it could not write.
    pub dropped: u64,
}

impl Chunk {
    pub fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut records = Records::new(bytes);
        let first = records.next().transpose()?.filter(|record| record.tag == INFO_TAG);
        let info = ChunkInfo::read(&mut first.ok_or(Malformed("a chunk does not begin with its description"))?.body)?;
        let mut chunk = Self { info, ..Self::default() };
        while let Some(Ok(Record { tag: LABEL_TAG, mut body, .. })) = records.clone().next() {
            records.next();
            body.varint()?;
            chunk.info.labels.push((body.string()?, body.string()?));
        }
        let mut block = Vec::with_capacity(BLOCK.min(bytes.len() / LEAST_EVENT_BYTES));
        let (mut time, mut partial) = (Nanos::ZERO, Stack::default());
        for record in records {
            let mut record = record?;
            if record.is_definition() {
                chunk.define(record, &mut partial)?;
            } else if record.tag == PENDING_TAG {
                record.body.varint()?;
                for wrapped in Records::new(record.body.0) {
                    chunk.pending.extend(Event::read(wrapped?, &mut Nanos(0))?);
                }
            } else if Event::read_into(
                record,
                &mut time,
                #[inline(always)]
                |event| chunk.keep(event, &mut block),
            )?
            .is_none()
            {
                chunk.skipped += 1;
            } else if block.len() == BLOCK {
                chunk.events.push(std::mem::replace(&mut block, Vec::with_capacity(BLOCK)));
            }
        }
        chunk.events.extend((!block.is_empty()).then_some(block));
        Ok(chunk)
    }

    #[inline(always)]
    fn keep(&mut self, event: Event, block: &mut Vec<Event>) {
        if let Body::Loss(loss) = event.body {
            self.dropped += u64::from(loss.count);
        }
        block.push(event);
    }

    /// `partial` is a stack that continues from the record before.
    fn define(&mut self, mut record: Record, partial: &mut Stack) -> Result<(), Malformed> {
        let body = &mut record.body;
        if body.varint()? != self.definitions.len() as u64 + 1 {
            return Err(Malformed("definitions are not numbered in order"));
        }
        self.definitions.push(match record.tag {
            METHOD_TAG => Some(Definition::Method(Method::read(body)?)),
            THREAD_TAG => Some(Definition::Thread(Thread::read(body)?)),
            LOCK_TAG => Some(Definition::Lock(Lock::read(body)?)),
            STACK_TAG if !partial.read_part(body)? => return Ok(()),
            STACK_TAG => Some(Definition::Stack(std::mem::take(partial))),
            _ => None,
        });
        Ok(())
    }
}

/// From a chunk's ids to the catalog's. An id that is not defined, or is of another kind, is unknown.
#[derive(Default)]
pub(crate) struct LocalIds {
    /// The defining tag and the catalog's id; id `n` is at index `n - 1`.
    defined: Vec<(u64, u32)>,
}

impl LocalIds {
    /// Adds a chunk's definitions to the catalog.
    pub fn new(definitions: Vec<Option<Definition>>, catalog: &mut Catalog) -> Self {
        let mut ids = Self::default();
        for definition in definitions {
            let defined = match definition {
                Some(Definition::Method(method)) => (METHOD_TAG, catalog.add_method(method).0),
                Some(Definition::Thread(thread)) => (THREAD_TAG, catalog.add_thread(thread).0),
                Some(Definition::Lock(lock)) => (LOCK_TAG, catalog.add_lock(lock).0),
                Some(Definition::Stack(mut stack)) => {
                    stack.frames.iter_mut().for_each(|frame| frame.method = ids.method(frame.method));
                    (STACK_TAG, catalog.add_stack(stack).0)
                }
                None => (0, 0),
            };
            ids.defined.push(defined);
        }
        ids
    }

    #[inline]
    fn find(&self, tag: u64, id: u32) -> u32 {
        match self.defined.get((id as usize).wrapping_sub(1)) {
            Some(&(defined_as, id)) if defined_as == tag => id,
            _ => 0,
        }
    }
}

impl IdMap for LocalIds {
    #[inline]
    fn thread(&mut self, id: ThreadId) -> ThreadId {
        ThreadId(self.find(THREAD_TAG, id.0))
    }

    #[inline]
    fn stack(&mut self, id: StackId) -> StackId {
        StackId(self.find(STACK_TAG, id.0))
    }

    #[inline]
    fn lock(&mut self, id: LockId) -> LockId {
        LockId(self.find(LOCK_TAG, id.0))
    }

    #[inline]
    fn method(&mut self, id: MethodId) -> MethodId {
        MethodId(self.find(METHOD_TAG, id.0))
    }
}
