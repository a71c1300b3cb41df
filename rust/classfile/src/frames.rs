//! The `StackMapTable`: the types that the verifier is to assume at each target of a jump.

use crate::bytes::{Reader, put_u16};
use crate::class::{Method, STATIC};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    /// One that its tag says all about.
    Plain(u8),
    /// An instance of the class with this constant.
    Object(u16),
    /// An object that the `new` at this offset made, before its constructor has run.
    Unconstructed(usize),
    /// That of the receiver or a parameter, by its place and the first letter of its descriptor. No table has it.
    Given(usize, u8),
}

/// How a frame differs from the one before it.
#[derive(Clone)]
pub(crate) enum Change {
    /// The same variables, and at most one operand.
    Same(Option<Type>),
    Fewer(u8),
    More(Vec<Type>),
    /// The variables and the operands.
    Full(Vec<Type>, Vec<Type>),
}

/// A frame's offset in the code, and the frame.
pub(crate) type Frame = (usize, Change);

impl Type {
    pub const UNUSABLE: Self = Self::Plain(0);

    /// How many variables it takes.
    pub fn width(self) -> usize {
        1 + usize::from(matches!(self, Self::Plain(3 | 4) | Self::Given(_, b'J' | b'D')))
    }

    fn read(reader: &mut Reader) -> Option<Self> {
        Some(match reader.u8()? {
            7 => Self::Object(reader.u16()?),
            8 => Self::Unconstructed(reader.u16()?.into()),
            tag => Self::Plain(tag),
        })
    }
}

pub(crate) fn read(table: &[u8]) -> Option<Vec<Frame>> {
    let mut next = 0;
    Reader(table).list(|reader| {
        let tag = reader.u8()?;
        let distance = if tag < 128 { u16::from(tag % 64) } else { reader.u16()? };
        let change = match tag {
            ..64 | 251 => Change::Same(None),
            64..128 | 247 => Change::Same(Some(Type::read(reader)?)),
            248..251 => Change::Fewer(251 - tag),
            252..255 => Change::More((251..tag).map(|_| Type::read(reader)).collect::<Option<_>>()?),
            255 => Change::Full(reader.list(Type::read)?, reader.list(Type::read)?),
            _ => return None,
        };
        next += usize::from(distance) + 1;
        Some((next - 1, change))
    })
}

/// `moved` gives the new offset of an instruction.
pub(crate) fn write(frames: &[Frame], moved: impl Fn(usize) -> Option<usize>) -> Option<Vec<u8>> {
    let put_types = |out: &mut Vec<u8>, types: &[Type]| {
        types.iter().try_for_each(|&each| {
            let (tag, operand) = match each {
                Type::Plain(tag) => (tag, None),
                Type::Object(class) => (7, Some(class.into())),
                Type::Unconstructed(at) => (8, Some(moved(at)?)),
                Type::Given(..) => return None,
            };
            out.push(tag);
            operand.map_or(Some(()), |operand| put_u16(out, operand))
        })
    };
    let (mut table, mut next) = (Vec::new(), 0);
    let out = &mut table;
    put_u16(out, frames.len())?;
    for (at, change) in frames {
        out.push(match change {
            Change::Same(None) => 251,
            Change::Same(Some(_)) => 247,
            Change::Fewer(count) => 251 - count,
            Change::More(types) => 251 + types.len() as u8,
            Change::Full(..) => 255,
        });
        put_u16(out, at.checked_sub(std::mem::replace(&mut next, at + 1))?)?;
        match change {
            Change::Same(operand) => put_types(out, operand.as_slice())?,
            Change::Fewer(_) => {}
            Change::More(types) => put_types(out, types)?,
            Change::Full(variables, operands) => {
                for types in [variables, operands] {
                    put_u16(out, types.len())?;
                    put_types(out, types)?;
                }
            }
        }
    }
    Some(table)
}

/// Each frame's offset, and the types of its variables.
pub(crate) fn variables(frames: &[Frame], method: &Method) -> impl Iterator<Item = (usize, Vec<Type>)> {
    let letters = (!method.is(STATIC)).then_some(b'L').into_iter().chain(method.parameters());
    let mut types: Vec<Type> = letters.enumerate().map(|(place, letter)| Type::Given(place, letter)).collect();
    frames.iter().map(move |(at, change)| {
        match change {
            Change::Same(_) => {}
            Change::Fewer(count) => types.truncate(types.len().saturating_sub(usize::from(*count))),
            Change::More(more) => types.extend(more),
            Change::Full(all, _) => types.clone_from(all),
        }
        (*at, types.clone())
    })
}
