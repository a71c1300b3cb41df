//! Writes events, each preceded by the definitions that it is the first to need.

use std::borrow::Borrow;

use foldhash::HashMap;

use crate::schema::PENDING_TAG;
use crate::wire::put_record;
use crate::{Definition, Event, IdMap, LockId, MethodId, Nanos, Sink, StackId, ThreadId};

/// Where an [`Encoder`] looks up the ids in the events that it is given.
pub trait Definitions {
    /// What `id` stands for, if that is still known. Ids are unique across all kinds.
    fn get(&self, id: u32) -> Option<impl Borrow<Definition>>;
}

/// The definition with id `n` is at index `n - 1`.
impl Definitions for Vec<Definition> {
    fn get(&self, id: u32) -> Option<impl Borrow<Definition>> {
        self.as_slice().get(id.checked_sub(1)? as usize)
    }
}

/// Writes one stream of records, numbering its definitions from one.
#[derive(Debug, Default)]
pub struct Encoder {
    /// From the source's ids to the stream's.
    written: HashMap<u32, u32>,
    time: Nanos,
}

impl Encoder {
    /// Appends `event`, which may not be earlier than the one before it.
    pub fn write(&mut self, mut event: Event, source: &impl Definitions, out: &mut Vec<u8>) {
        event.body.remap(&mut Defining { written: &mut self.written, source, out });
        event.write(self.time, out);
        self.time = self.time.max(event.time);
    }

    /// Appends a hold or a wait that has not ended. It counts, [prolonged](Event::prolonged) to the end, only if the
    /// recording is cut off while it [stands](crate::ChunkInfo::keeps_pending).
    pub fn write_pending(&mut self, mut event: Event, source: &impl Definitions, out: &mut Vec<u8>) {
        event.body.remap(&mut Defining { written: &mut self.written, source, out });
        put_record(out, PENDING_TAG, |body| {
            // To an older reader, this is an event of an unknown type, at no distance from the one before.
            body.put_varint(0);
            event.write(Nanos::ZERO, body);
        });
    }

    /// Makes the next event carry its full time, not the distance from the one before.
    pub fn restart_clock(&mut self) {
        self.time = Nanos::ZERO;
    }
}

struct Defining<'a, S> {
    written: &'a mut HashMap<u32, u32>,
    source: &'a S,
    out: &'a mut Vec<u8>,
}

impl<S: Definitions> Defining<'_, S> {
    fn define(&mut self, id: u32) -> u32 {
        if id == 0 {
            return 0;
        }
        if let Some(&known) = self.written.get(&id) {
            return known;
        }
        let source = self.source;
        let Some(definition) = source.get(id) else { return 0 };
        let next = |written: &HashMap<u32, u32>| written.len() as u32 + 1;
        match definition.borrow() {
            Definition::Method(method) => method.write(next(self.written), self.out),
            Definition::Thread(thread) => thread.write(next(self.written), self.out),
            Definition::Lock(lock) => lock.write(next(self.written), self.out),
            Definition::Stack(stack) => {
                let mut stack = stack.clone();
                for frame in &mut stack.frames {
                    frame.method.0 = self.define(frame.method.0);
                }
                stack.write(next(self.written), self.out);
            }
        }
        let number = next(self.written);
        self.written.insert(id, number);
        number
    }
}

impl<S: Definitions> IdMap for Defining<'_, S> {
    fn thread(&mut self, id: ThreadId) -> ThreadId {
        ThreadId(self.define(id.0))
    }

    fn stack(&mut self, id: StackId) -> StackId {
        StackId(self.define(id.0))
    }

    fn lock(&mut self, id: LockId) -> LockId {
        LockId(self.define(id.0))
    }

    fn method(&mut self, id: MethodId) -> MethodId {
        MethodId(self.define(id.0))
    }
}
