//! A method's `Code` attribute.

use std::ops::Range;

use crate::bytes::Reader;
use crate::class::Method;
use crate::frames::{self, Frame, Type};
use crate::instruction::{self, Instruction};
use crate::pool::Pool;

pub(crate) const FRAMES: &str = "StackMapTable";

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
    pub frames: Vec<Frame>,
    pub attributes: Vec<(u16, &'a [u8])>,
}

impl<'a> Code<'a> {
    pub fn read(method: &Method<'a>, pool: &Pool) -> Option<Self> {
        let reader = &mut Reader(method.code);
        let (max_stack, max_locals, bytes) = (reader.u16()?, reader.u16()?, reader.sized()?);
        let catches = reader.list(|entry| {
            let covered = entry.u16()?.into()..entry.u16()?.into();
            Some(Catch { covered, handler: entry.u16()?.into(), class: entry.u16()? })
        })?;
        let attributes = reader.attributes()?;
        let table = attributes.iter().find(|&&(name, _)| pool.text(name) == Some(FRAMES.as_bytes()));
        let frames = table.map_or(Some(Vec::new()), |(_, table)| frames::read(table))?;
        let (length, instructions) = (bytes.len(), instruction::decode(bytes)?);
        Some(Self { max_stack, max_locals, length, instructions, catches, frames, attributes })
    }

    /// The index of the instruction at an offset.
    pub fn index_of(&self, at: usize) -> Option<usize> {
        self.instructions.binary_search_by_key(&at, |instruction| instruction.at).ok()
    }

    /// The innermost handler of all exceptions at an offset.
    pub fn finally_at(&self, at: usize) -> Option<usize> {
        self.catches.iter().find(|catch| catch.class == 0 && catch.covered.contains(&at)).map(|catch| catch.handler)
    }

    /// Whether the frame at an offset has each variable that the frame of a handler needs.
    pub fn frame_fits(&self, method: &Method, at: usize, handler: usize) -> bool {
        let slots_at = |at: usize| -> Vec<Type> {
            let types = frames::variables(&self.frames, method).find(|&(own, _)| own == at).map(|(_, types)| types);
            types.into_iter().flatten().flat_map(|each| [each, Type::UNUSABLE].into_iter().take(each.width())).collect()
        };
        let (had, needed) = (slots_at(at), slots_at(handler));
        needed.iter().enumerate().all(|(index, &needed)| needed == Type::UNUSABLE || had.get(index) == Some(&needed))
    }

    /// Whether `this` can be loaded anywhere in an instance method. An optimiser may have reused its variable.
    pub fn keeps_receiver(&self, method: &Method) -> bool {
        self.instructions.iter().all(|instruction| instruction.stored() != Some(0))
            && frames::variables(&self.frames, method)
                .all(|(_, types)| matches!(types[..], [Type::Given(..) | Type::Object(_), ..]))
    }
}
