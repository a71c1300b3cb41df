//! A method's `Code` attribute.

use std::ops::Range;

use crate::bytes::Reader;
use crate::class::{Class, Method, STATIC};
use crate::frames::{self, Frame, Type};
use crate::instruction::{self, Instruction};

pub(crate) const FRAMES: &str = "StackMapTable";

/// The types of a method take up to its instructions times its words. A larger one is not read.
const MOST_TYPES: usize = 1 << 20;

/// An entry of the exception table.
#[derive(Clone)]
pub(crate) struct Catch {
    pub covered: Range<usize>,
    pub handler: usize,
    /// The constant of the class that it catches, or zero for all.
    pub class: u16,
}

pub(crate) struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub length: usize,
    pub instructions: Vec<Instruction<'a>>,
    pub catches: Vec<Catch>,
    /// Empty also if the JVM has dropped them, as it may for a class that it does not verify.
    pub frames: Vec<(usize, Frame)>,
    pub entry: Frame,
    /// The type of `this`, if that can be loaded anywhere. An optimiser may have reused its variable.
    pub receiver: Option<Type>,
    pub attributes: Vec<(u16, &'a [u8])>,
}

impl<'a> Code<'a> {
    pub fn read(method: &Method<'a>, class: &Class) -> Option<Self> {
        let (reader, pool) = (&mut Reader(method.code), &class.pool);
        let (max_stack, max_locals, bytes) = (reader.u16()?, reader.u16()?, reader.sized()?);
        let catches = reader.list(|entry| {
            let covered = entry.u16()?.into()..entry.u16()?.into();
            Some(Catch { covered, handler: entry.u16()?.into(), class: entry.u16()? })
        })?;
        let attributes = reader.attributes()?;
        let table = attributes.iter().find(|&&(name, _)| pool.text(name) == Some(FRAMES.as_bytes()));
        let (length, instructions) = (bytes.len(), instruction::decode(bytes)?);
        let frame_count = table.map_or(Some(0), |(_, table)| Reader(table).u16())?.into();
        let places = instructions.len().max(frame_count) + catches.len();
        if places * (usize::from(max_locals) + usize::from(max_stack)) > MOST_TYPES {
            return None;
        }
        let arguments = frames::arguments(class.name, method);
        let entry = Frame { variables: frames::words(&arguments), operands: Vec::new() };
        let frames = table.map_or(Some(Vec::new()), |(_, it)| frames::read(it, pool, arguments, max_locals.into()))?;
        let receiver = Some(Type::object(class.name)).filter(|this| {
            !method.is(STATIC)
                && instructions.iter().all(|instruction| instruction.stored() != Some(0))
                && frames.iter().all(|(_, frame)| frame.variables.first() == Some(this))
        });
        Some(Self { max_stack, max_locals, length, instructions, catches, frames, entry, receiver, attributes })
    }

    /// The index of the instruction at an offset.
    pub fn index_of(&self, at: usize) -> Option<usize> {
        self.instructions.binary_search_by_key(&at, |instruction| instruction.at).ok()
    }
}
