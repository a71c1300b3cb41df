//! A class's constant pool, to which constants can be added.

use crate::bytes::{Reader, put_u16};

const UTF8: u8 = 1;
const CLASS: u8 = 7;
const METHOD: u8 = 10;
const INTERFACE_METHOD: u8 = 11;
const NAME_AND_TYPE: u8 = 12;

/// A method, as a call names it.
#[derive(Clone, Copy)]
pub(crate) struct Callee<'a> {
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

pub(crate) struct Pool<'a> {
    /// Each constant with its tag, by index. The unusable indices have nothing.
    constants: Vec<&'a [u8]>,
    added: Vec<Vec<u8>>,
}

impl<'a> Pool<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let (count, mut constants) = (usize::from(reader.u16()?), vec![&[][..]]);
        while constants.len() < count {
            let mut ahead = *reader;
            let tag = ahead.u8()?;
            let length = match tag {
                UTF8 => 2 + usize::from(ahead.u16()?),
                CLASS | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => 8,
                _ => return None,
            };
            constants.push(reader.take(1 + length)?);
            constants.extend(matches!(tag, 5 | 6).then_some(&[][..]));
        }
        Some(Self { constants, added: Vec::new() })
    }

    fn body(&self, index: u16, tags: &[u8]) -> Option<Reader<'a>> {
        let (tag, body) = self.constants.get(usize::from(index))?.split_first()?;
        tags.contains(tag).then_some(Reader(body))
    }

    pub fn text(&self, index: u16) -> Option<&'a [u8]> {
        self.body(index, &[UTF8])?.0.get(2..)
    }

    /// All the texts that the class came with.
    pub fn texts(&self) -> impl Iterator<Item = &'a [u8]> {
        self.indexed_texts().map(|(_, text)| text)
    }

    pub fn indexed_texts(&self) -> impl Iterator<Item = (u16, &'a [u8])> {
        (0..self.constants.len()).filter_map(|index| Some((index as u16, self.text(index as u16)?)))
    }

    pub fn class_name(&self, index: u16) -> Option<&'a [u8]> {
        self.text(self.body(index, &[CLASS])?.u16()?)
    }

    pub fn callee(&self, index: u16) -> Option<Callee<'a>> {
        let mut method = self.body(index, &[METHOD, INTERFACE_METHOD])?;
        let class = self.class_name(method.u16()?)?;
        let mut signature = self.body(method.u16()?, &[NAME_AND_TYPE])?;
        Some(Callee { class, name: self.text(signature.u16()?)?, descriptor: self.text(signature.u16()?)? })
    }

    /// `None` if the pool is full.
    fn add(&mut self, constant: Vec<u8>) -> Option<u16> {
        let place = self.added.iter().position(|added| *added == constant).unwrap_or(self.added.len());
        let index = u16::try_from(self.constants.len() + place).ok().filter(|&index| index < u16::MAX)?;
        if place == self.added.len() {
            self.added.push(constant);
        }
        Some(index)
    }

    fn add_references(&mut self, tag: u8, indices: &[u16]) -> Option<u16> {
        self.add([tag].into_iter().chain(indices.iter().flat_map(|index| index.to_be_bytes())).collect())
    }

    pub fn add_text(&mut self, text: &str) -> Option<u16> {
        self.add([&[UTF8][..], &(text.len() as u16).to_be_bytes(), text.as_bytes()].concat())
    }

    pub fn add_class(&mut self, name: &str) -> Option<u16> {
        let name = self.add_text(name)?;
        self.add_references(CLASS, &[name])
    }

    pub fn add_method(&mut self, class: &str, name: &str, descriptor: &str) -> Option<u16> {
        let signature = [self.add_text(name)?, self.add_text(descriptor)?];
        let method = [self.add_class(class)?, self.add_references(NAME_AND_TYPE, &signature)?];
        self.add_references(METHOD, &method)
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Option<()> {
        put_u16(out, self.constants.len() + self.added.len())?;
        self.constants.iter().for_each(|constant| out.extend(*constant));
        out.extend(self.added.iter().flatten());
        Some(())
    }
}
