//! A class's constant pool, to which constants can be added.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::bytes::{Reader, put_u16};

const UTF8: u8 = 1;
const CLASS: u8 = 7;
const FIELD: u8 = 9;
const METHOD: u8 = 10;
const INTERFACE_METHOD: u8 = 11;
const NAME_AND_TYPE: u8 = 12;
const DYNAMIC: u8 = 17;
const CALL_SITE: u8 = 18;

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
    added: Vec<u8>,
    /// The index that the next added constant gets.
    next: usize,
    /// The index of each text and class, and of all that is added. It is filled by the first addition. HotSpot searches
    /// the whole pool for each new constant of a class that it redefines, so none is added twice.
    indices: HashMap<Cow<'a, [u8]>, u16>,
}

impl<'a> Pool<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let count = usize::from(reader.u16()?);
        let mut constants = Vec::with_capacity(count.min(reader.0.len()) + 1);
        constants.push(&[][..]);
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
        Some(Self { next: constants.len(), constants, added: Vec::new(), indices: HashMap::default() })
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

    /// The name and the descriptor of a member, a call site or a dynamic constant.
    pub fn signature(&self, index: u16) -> Option<(&'a [u8], &'a [u8])> {
        let mut member = self.body(index, &[FIELD, METHOD, INTERFACE_METHOD, DYNAMIC, CALL_SITE])?;
        let mut signature = self.body(member.u16().and(member.u16())?, &[NAME_AND_TYPE])?;
        Some((self.text(signature.u16()?)?, self.text(signature.u16()?)?))
    }

    /// The class in which a field or a method is sought.
    pub fn holder(&self, index: u16) -> Option<&'a [u8]> {
        self.class_name(self.body(index, &[FIELD, METHOD, INTERFACE_METHOD])?.u16()?)
    }

    pub fn callee(&self, index: u16) -> Option<Callee<'a>> {
        let class = self.class_name(self.body(index, &[METHOD, INTERFACE_METHOD])?.u16()?)?;
        self.signature(index).map(|(name, descriptor)| Callee { class, name, descriptor })
    }

    /// The descriptor of what `ldc` loads.
    pub fn loaded(&self, index: u16) -> Option<&'a [u8]> {
        Some(match *self.constants.get(usize::from(index))?.first()? {
            tag @ 3..=6 => &b"IFJD"[usize::from(tag - 3)..][..1],
            CLASS => b"Ljava/lang/Class;",
            8 => b"Ljava/lang/String;",
            15 => b"Ljava/lang/invoke/MethodHandle;",
            16 => b"Ljava/lang/invoke/MethodType;",
            _ => self.signature(index)?.1,
        })
    }

    /// `None` if the pool is full.
    fn add(&mut self, constant: Vec<u8>) -> Option<u16> {
        if self.indices.is_empty() {
            let known = self.constants.iter().zip(0..=u16::MAX).filter(|(it, _)| matches!(it, [UTF8 | CLASS, ..]));
            self.indices.reserve(self.constants.len());
            self.indices.extend(known.map(|(&constant, index)| (constant.into(), index)));
        }
        if let Some(&index) = self.indices.get(&constant[..]) {
            return Some(index);
        }
        let index = u16::try_from(self.next).ok().filter(|&next| next < u16::MAX)?;
        self.next += 1;
        self.added.extend(&constant);
        self.indices.insert(constant.into(), index);
        Some(index)
    }

    fn add_references(&mut self, tag: u8, indices: &[u16]) -> Option<u16> {
        self.add([tag].into_iter().chain(indices.iter().flat_map(|index| index.to_be_bytes())).collect())
    }

    pub fn add_text(&mut self, text: &[u8]) -> Option<u16> {
        self.add([&[UTF8][..], &u16::try_from(text.len()).ok()?.to_be_bytes(), text].concat())
    }

    pub fn add_class(&mut self, name: &[u8]) -> Option<u16> {
        let name = self.add_text(name)?;
        self.add_references(CLASS, &[name])
    }

    pub fn add_field(&mut self, class: &str, name: &str, descriptor: &str) -> Option<u16> {
        self.add_member(FIELD, class, name, descriptor)
    }

    pub fn add_method(&mut self, class: &str, name: &str, descriptor: &str) -> Option<u16> {
        self.add_member(METHOD, class, name, descriptor)
    }

    fn add_member(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> Option<u16> {
        let signature = [self.add_text(name.as_bytes())?, self.add_text(descriptor.as_bytes())?];
        let member = [self.add_class(class.as_bytes())?, self.add_references(NAME_AND_TYPE, &signature)?];
        self.add_references(tag, &member)
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Option<()> {
        put_u16(out, self.next)?;
        self.constants.iter().for_each(|constant| out.extend(*constant));
        out.extend(&self.added);
        Some(())
    }
}
