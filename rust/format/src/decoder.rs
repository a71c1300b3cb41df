//! Turns one chunk's records into events whose ids refer to a catalog.

use crate::chunk::INFO_TAG;
use crate::definition::{LOCK_TAG, METHOD_TAG, STACK_TAG, THREAD_TAG};
use crate::schema::FIRST_EVENT_TAG;
use crate::{
    Catalog, ChunkInfo, Event, IdMap, Lock, LockId, Malformed, Method, MethodId, Nanos, Record, Records, Stack,
    StackId, Thread, ThreadId,
};

pub(crate) struct Chunk {
    pub info: ChunkInfo,
    pub events: Vec<Event>,
    /// Events of types that this version does not know.
    pub skipped: u64,
}

pub(crate) fn decode(records: &[u8], catalog: &mut Catalog) -> Result<Chunk, Malformed> {
    let mut records = Records::new(records);
    let first = records.next().transpose()?.filter(|record| record.tag == INFO_TAG);
    let info = ChunkInfo::read(&mut first.ok_or(Malformed("a chunk does not begin with its description"))?.body)?;
    let mut chunk = Chunk { info, events: Vec::new(), skipped: 0 };
    let mut ids = LocalIds::default();
    let mut time = Nanos::ZERO;
    for record in records {
        let record = record?;
        if record.tag < FIRST_EVENT_TAG {
            ids.define(record, catalog)?;
        } else if let Some(mut event) = Event::read(record, &mut time)? {
            event.body.remap(&mut ids);
            chunk.events.push(event);
        } else {
            chunk.skipped += 1;
        }
    }
    Ok(chunk)
}

/// From a chunk's ids to the catalog's. An id that is not defined, or is of another kind, is unknown.
#[derive(Default)]
struct LocalIds {
    /// The defining tag and the catalog's id; id `n` is at index `n - 1`.
    defined: Vec<(u64, u32)>,
    /// A stack that continues in the next record.
    partial: Stack,
}

impl LocalIds {
    fn define(&mut self, mut record: Record, catalog: &mut Catalog) -> Result<(), Malformed> {
        let body = &mut record.body;
        if body.varint()? != self.defined.len() as u64 + 1 {
            return Err(Malformed("definitions are not numbered in order"));
        }
        let id = match record.tag {
            METHOD_TAG => catalog.add_method(Method::read(body)?).0,
            THREAD_TAG => catalog.add_thread(Thread::read(body)?).0,
            LOCK_TAG => catalog.add_lock(Lock::read(body)?).0,
            STACK_TAG => {
                if !self.partial.read_part(body)? {
                    return Ok(());
                }
                let mut stack = std::mem::take(&mut self.partial);
                for frame in &mut stack.frames {
                    frame.method = MethodId(self.find(METHOD_TAG, frame.method.0));
                }
                catalog.add_stack(stack).0
            }
            _ => 0,
        };
        self.defined.push((record.tag, id));
        Ok(())
    }

    fn find(&self, tag: u64, id: u32) -> u32 {
        match self.defined.get((id as usize).wrapping_sub(1)) {
            Some(&(defined_as, id)) if defined_as == tag => id,
            _ => 0,
        }
    }
}

impl IdMap for LocalIds {
    fn thread(&mut self, id: ThreadId) -> ThreadId {
        ThreadId(self.find(THREAD_TAG, id.0))
    }

    fn stack(&mut self, id: StackId) -> StackId {
        StackId(self.find(STACK_TAG, id.0))
    }

    fn lock(&mut self, id: LockId) -> LockId {
        LockId(self.find(LOCK_TAG, id.0))
    }
}
