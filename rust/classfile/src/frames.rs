//! The `StackMapTable`: the types that the verifier is to assume at each target of a jump.

use std::rc::Rc;

use crate::bytes::{Reader, put_u16};
use crate::class::{Method, STATIC};
use crate::instruction::{ALOAD, ILOAD};
use crate::pool::Pool;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// One that its tag says all about.
    Plain(u8),
    /// An instance of the class or array of this name.
    Object(Rc<[u8]>),
    /// An object that the `new` at this offset made, before its constructor has run.
    Unconstructed(usize),
}

/// The types before an instruction, word by word: [`Type::UNUSABLE`] follows each `long` and `double`.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub variables: Vec<Type>,
    pub operands: Vec<Type>,
}

impl Type {
    pub const UNUSABLE: Self = Self::Plain(0);
    pub const INT: Self = Self::Plain(1);
    const FLOAT: Self = Self::Plain(2);
    const DOUBLE: Self = Self::Plain(3);
    pub const LONG: Self = Self::Plain(4);
    pub const NULL: Self = Self::Plain(5);
    pub const UNCONSTRUCTED_THIS: Self = Self::Plain(6);

    /// In the order of the opcodes that differ only in their type.
    pub const NUMBERS: [Self; 4] = [Self::INT, Self::LONG, Self::FLOAT, Self::DOUBLE];

    pub fn object(name: impl AsRef<[u8]>) -> Self {
        Self::Object(name.as_ref().into())
    }

    /// Takes the first type off a descriptor. `None` at its end, and for `void`.
    pub fn take(descriptor: &mut &[u8]) -> Option<Self> {
        let element = descriptor.iter().position(|&letter| letter != b'[')?;
        let last = if descriptor[element] == b'L' { descriptor.iter().position(|&end| end == b';')? } else { element };
        match descriptor.split_off(..=last)? {
            [b'Z' | b'B' | b'C' | b'S' | b'I'] => Some(Self::INT),
            b"J" => Some(Self::LONG),
            b"F" => Some(Self::FLOAT),
            b"D" => Some(Self::DOUBLE),
            [b'L', name @ .., b';'] => Some(Self::object(name)),
            array @ [b'[', ..] => Some(Self::object(array)),
            _ => None,
        }
    }

    /// A method's parameters, and its result.
    pub fn of_method(descriptor: &[u8]) -> (Vec<Self>, Option<Self>) {
        let rest = &mut descriptor.get(1..).unwrap_or_default();
        (std::iter::from_fn(|| Self::take(rest)).collect(), Self::take(rest))
    }

    pub fn width(&self) -> usize {
        1 + usize::from(*self == Self::LONG || *self == Self::DOUBLE)
    }

    pub fn words(self) -> impl Iterator<Item = Self> {
        let width = self.width();
        [self, Self::UNUSABLE].into_iter().take(width)
    }

    /// The opcode that loads it from a variable.
    pub fn load(&self) -> Option<u8> {
        let number = Self::NUMBERS.iter().position(|number| number == self);
        (*self != Self::UNUSABLE).then(|| number.map_or(ALOAD, |number| ILOAD + number as u8))
    }

    fn read(reader: &mut Reader, pool: &Pool) -> Option<Self> {
        Some(match reader.u8()? {
            7 => Self::object(pool.class_name(reader.u16()?)?),
            8 => Self::Unconstructed(reader.u16()?.into()),
            tag => Self::Plain(tag),
        })
    }
}

pub(crate) fn words(values: &[Type]) -> Vec<Type> {
    values.iter().cloned().flat_map(Type::words).collect()
}

/// Each value among some words, and the place of its first word.
pub(crate) fn values(words: &[Type]) -> impl Iterator<Item = (usize, &Type)> {
    words.iter().enumerate().filter(|&(place, _)| place == 0 || words[place - 1].width() == 1)
}

/// The receiver and the parameters.
pub(crate) fn arguments(class: &[u8], method: &Method) -> Vec<Type> {
    let receiver = if method.name == b"<init>" { Type::UNCONSTRUCTED_THIS } else { Type::object(class) };
    (!method.is(STATIC)).then_some(receiver).into_iter().chain(Type::of_method(method.descriptor).0).collect()
}

/// Each frame and its offset. `variables` starts as the method's [`arguments`], of which there may be `most`.
pub(crate) fn read(table: &[u8], pool: &Pool, mut variables: Vec<Type>, most: usize) -> Option<Vec<(usize, Frame)>> {
    let (mut next, read) = (0, |reader: &mut Reader| Type::read(reader, pool));
    Reader(table).list(|reader| {
        let (tag, mut operands) = (reader.u8()?, Vec::new());
        next += usize::from(if tag < 128 { u16::from(tag % 64) } else { reader.u16()? }) + 1;
        match tag {
            ..64 | 251 => {}
            64..128 | 247 => operands.push(read(reader)?),
            248..251 => variables.truncate(variables.len().checked_sub(usize::from(251 - tag))?),
            252..255 => variables.extend((251..tag).map(|_| read(reader)).collect::<Option<Vec<_>>>()?),
            255 => (variables, operands) = (reader.list(read)?, reader.list(read)?),
            _ => return None,
        }
        (variables.len() <= most)
            .then(|| (next - 1, Frame { variables: words(&variables), operands: words(&operands) }))
    })
}

/// `moved` gives the new offset of an instruction.
pub(crate) fn write(
    frames: &[(usize, Frame)],
    pool: &mut Pool,
    moved: impl Fn(usize) -> Option<usize>,
) -> Option<Vec<u8>> {
    const FULL: u8 = 255;
    let (mut table, mut next) = (Vec::new(), 0);
    put_u16(&mut table, frames.len())?;
    for (at, frame) in frames {
        table.push(FULL);
        put_u16(&mut table, at.checked_sub(std::mem::replace(&mut next, at + 1))?)?;
        for words in [&frame.variables, &frame.operands] {
            put_u16(&mut table, values(words).count())?;
            for (_, value) in values(words) {
                let (tag, operand) = match value {
                    Type::Plain(tag) => (*tag, None),
                    Type::Object(name) => (7, Some(pool.add_class(name)?.into())),
                    Type::Unconstructed(at) => (8, Some(moved(*at)?)),
                };
                table.push(tag);
                operand.map_or(Some(()), |operand| put_u16(&mut table, operand))?;
            }
        }
    }
    Some(table)
}
