//! The things that events refer to by id.

use crate::field::{Field, choice};
use crate::wire::{Cursor, put_record, put_string};
use crate::{Malformed, MethodId, Sink, limits};

pub(crate) const METHOD_TAG: u64 = 2;
pub(crate) const STACK_TAG: u64 = 3;
pub(crate) const THREAD_TAG: u64 = 4;
pub(crate) const LOCK_TAG: u64 = 5;

pub(crate) const STACK_TRUNCATED: u64 = 1;
pub(crate) const STACK_CONTINUES: u64 = 2;

choice! {
    /// The sort of thing that a [`Lock`] is.
    LockKind {
        /// No lock: only what a waiting thread named as its blocker.
        Blocker = 0 "blocker",
        /// An object's monitor.
        Monitor = 1 "monitor",
        /// A `java.util.concurrent` lock, or a program's own.
        Lock = 2 "lock",
        /// A pool of connections or the like, which all hold who have something out.
        Pool = 3 "pool",
    }
}

/// A Java method.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Method {
    /// Its class, as `pkg.Class`.
    pub class: String,
    /// Its name.
    pub name: String,
    /// Its source file, or empty.
    pub file: String,
}

/// One call in a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The method.
    pub method: MethodId,
    /// The source line, or zero.
    pub line: u32,
}

/// A call stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stack {
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Whether outer frames are missing.
    pub truncated: bool,
}

/// A thread under one of its names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    /// Its `Thread.threadId()`. One of the JVM's own threads that has none gets a number from 2^62 up.
    pub java_id: u64,
    /// Its name, which may be empty.
    pub name: String,
    /// Whether it is a virtual thread.
    pub is_virtual: bool,
}

/// A lock, or the class of a blocker.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lock {
    /// Tells it from every other lock of its process. Zero if only the class is known.
    pub serial: u64,
    /// The sort of lock.
    pub kind: LockKind,
    /// The object's class, as `pkg.Class`.
    pub class: String,
    /// What the source calls it, such as `pkg.Shop.ORDERS`. Empty where nothing better than the class is known.
    /// A lock whose name is found late is defined again, with the same serial number.
    pub name: String,
}

/// Anything that has an id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// A method.
    Method(Method),
    /// A stack.
    Stack(Stack),
    /// A thread.
    Thread(Thread),
    /// A lock.
    Lock(Lock),
}

impl Definition {
    /// A text, which is kept as a method that has only a name.
    pub fn text(text: String) -> Self {
        Self::Method(Method { class: String::new(), name: text, file: String::new() })
    }
}

impl Method {
    const LEAKED: &str = "[leaked]";
    const CREATING: &str = "[creating]";

    /// Stands for the place of a hold, if that is the time in which a pool made a new item.
    pub fn creating() -> Self {
        Self { class: String::new(), name: Self::CREATING.into(), file: String::new() }
    }

    /// Whether this is [`Self::creating`].
    pub fn is_creating(&self) -> bool {
        self.class.is_empty() && self.name == Self::CREATING
    }

    /// Stands for the place where a lock was released, if it never was and its owner has left the code that took it.
    pub fn leaked() -> Self {
        Self { class: String::new(), name: Self::LEAKED.into(), file: String::new() }
    }

    /// Whether this is [`Self::leaked`].
    pub fn is_leaked(&self) -> bool {
        self.class.is_empty() && self.name == Self::LEAKED
    }

    pub(crate) fn write(&self, id: u32, out: &mut Vec<u8>) {
        put_record(out, METHOD_TAG, |body| {
            body.put_varint(id.into());
            for text in [&self.class, &self.name, &self.file] {
                put_string(body, text);
            }
        });
    }

    pub(crate) fn read(body: &mut Cursor) -> Result<Self, Malformed> {
        Ok(Self { class: body.string()?, name: body.string()?, file: body.string()? })
    }
}

impl Stack {
    pub(crate) fn write(&self, id: u32, out: &mut Vec<u8>) {
        let mut rest = self.frames.as_slice();
        loop {
            let part;
            (part, rest) = rest.split_at(rest.len().min(limits::FRAMES_PER_RECORD));
            put_record(out, STACK_TAG, |body| {
                body.put_varint(id.into());
                body.put_varint(if rest.is_empty() { u64::from(self.truncated) } else { STACK_CONTINUES });
                body.put_varint(part.len() as u64);
                for frame in part {
                    body.put_varint(frame.method.0.into());
                    body.put_varint(frame.line.into());
                }
            });
            if rest.is_empty() {
                return;
            }
        }
    }

    /// Adds one record's frames, and says whether that completed the stack.
    pub(crate) fn read_part(&mut self, body: &mut Cursor) -> Result<bool, Malformed> {
        let flags = body.varint()?;
        let count = body.varint()?;
        if count > (limits::STACK_DEPTH - self.frames.len()) as u64 {
            return Err(Malformed("a stack is deeper than the limit of 65535 frames"));
        }
        if 2 * count > body.0.len() as u64 {
            return Err(Malformed("a stack has fewer frames than it claims"));
        }
        for _ in 0..count {
            self.frames.push(Frame { method: MethodId(body.u32()?), line: body.u32()? });
        }
        self.truncated = flags & STACK_TRUNCATED != 0;
        Ok(flags & STACK_CONTINUES == 0)
    }
}

impl Thread {
    pub(crate) fn write(&self, id: u32, out: &mut Vec<u8>) {
        put_record(out, THREAD_TAG, |body| {
            body.put_varint(id.into());
            body.put_varint(self.java_id);
            put_string(body, &self.name);
            body.put_varint(self.is_virtual.into());
        });
    }

    pub(crate) fn read(body: &mut Cursor) -> Result<Self, Malformed> {
        Ok(Self { java_id: body.varint()?, name: body.string()?, is_virtual: bool::read(body)? })
    }
}

impl Lock {
    /// Added to the serial number of a mutex within the JVM. Its `class` is its name.
    pub const VM_SERIAL: u64 = 1 << 48;

    /// Whether this is a mutex within the JVM.
    pub fn is_vm_lock(&self) -> bool {
        self.serial >= Self::VM_SERIAL
    }

    pub(crate) fn write(&self, id: u32, out: &mut Vec<u8>) {
        put_record(out, LOCK_TAG, |body| {
            body.put_varint(id.into());
            body.put_varint(self.serial);
            body.put_varint(self.kind.to_wire());
            put_string(body, &self.class);
            put_string(body, &self.name);
        });
    }

    pub(crate) fn read(body: &mut Cursor) -> Result<Self, Malformed> {
        Ok(Self { serial: body.varint()?, kind: LockKind::read(body)?, class: body.string()?, name: body.string()? })
    }
}
