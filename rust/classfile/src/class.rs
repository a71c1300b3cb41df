//! A class file, read only as far as is needed to replace the attributes of its methods.

use std::ops::Range;

use crate::bytes::{Reader, put_sized, put_u16};
use crate::instruction::{self, Instruction};
use crate::pool::Pool;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];

/// The access flag of a static member.
pub const STATIC: u16 = 0x08;
/// The access flag of a synchronized method.
pub const SYNCHRONIZED: u16 = 0x20;

const FINAL: u16 = 0x10;

/// A place, and its new bytes.
pub(crate) type Change = (Range<usize>, Vec<u8>);

/// Any method.
pub(crate) struct Member<'a> {
    flags: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// The table of its attributes, with their number.
    pub attributes: &'a [u8],
}

/// A method that has code.
#[derive(Clone, Copy)]
pub(crate) struct Method<'a> {
    flags: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// The body of its `Code` attribute.
    pub code: &'a [u8],
    attributes: &'a [u8],
}

impl<'a> Method<'a> {
    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub fn instructions(&self) -> Option<Vec<Instruction<'a>>> {
        instruction::decode(Reader(self.code.get(4..)?).sized()?)
    }
}

pub(crate) struct Class<'a> {
    bytes: &'a [u8],
    /// All that follows the pool.
    rest: &'a [u8],
    pub version: u16,
    pub pool: Pool<'a>,
    /// The index of its own constant.
    pub index: u16,
    pub name: &'a [u8],
    pub members: Vec<Member<'a>>,
    pub methods: Vec<Method<'a>>,
}

impl<'a> Class<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let reader = &mut Reader(bytes.strip_prefix(&MAGIC)?);
        let (_minor, version) = (reader.u16()?, reader.u16()?);
        let (pool, rest) = (Pool::read(reader)?, reader.0);
        let (_flags, index, _parent) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let _interfaces = reader.list(Reader::u16)?;
        let _fields = reader.list(|field| field.take(6).and_then(|_| field.attributes()))?;
        let members = reader.list(|method| {
            let (flags, name, descriptor) = (method.u16()?, pool.text(method.u16()?)?, pool.text(method.u16()?)?);
            let (table, _) = (method.0, method.attributes()?);
            Some(Member { flags, name, descriptor, attributes: &table[..table.len() - method.0.len()] })
        })?;
        let with_code = |&Member { flags, name, descriptor, attributes }: &Member<'a>| {
            let (_, code) =
                Reader(attributes).attributes()?.into_iter().find(|&(name, _)| pool.text(name) == Some(b"Code"))?;
            Some(Method { flags, name, descriptor, code, attributes })
        };
        let (name, methods) = (pool.class_name(index)?, members.iter().filter_map(with_code).collect());
        Some(Self { bytes, rest, version, pool, index, name, members, methods })
    }

    /// A change that gives a method new code.
    pub fn with_code(&self, method: &Method, code: &[u8]) -> Change {
        let (place, mut new) = (self.place_of(method.code), Vec::new());
        put_sized(&mut new, code);
        (place.start - size_of::<u32>()..place.end, new)
    }

    /// A change that has HotSpot inline a method of the JDK whatever its size, unless that has annotations already.
    pub fn inlined(&mut self, method: &Method) -> Option<Change> {
        const ANNOTATIONS: &[u8] = b"RuntimeVisibleAnnotations";
        let (old, mut new) = (Reader(method.attributes).attributes()?, Vec::new());
        old.iter().all(|&(name, _)| self.pool.text(name) != Some(ANNOTATIONS)).then_some(())?;
        let annotation = self.pool.add_text(b"Ljdk/internal/vm/annotation/ForceInline;")?;
        put_u16(&mut new, old.len() + 1)?;
        put_u16(&mut new, self.pool.add_text(ANNOTATIONS)?)?;
        // One annotation, without elements.
        put_sized(&mut new, &[1, annotation, 0].map(u16::to_be_bytes).concat());
        Some((self.place_of(&method.attributes[..2]), new))
    }

    /// Where some of the bytes that follow the pool are, counted from its end.
    pub fn place_of(&self, part: &[u8]) -> Range<usize> {
        let start = part.as_ptr().addr() - self.rest.as_ptr().addr();
        start..start + part.len()
    }

    /// The class file with new bytes in some places, which must be in their order.
    pub fn replace(&self, changes: impl IntoIterator<Item = Change>) -> Option<Vec<u8>> {
        let (mut out, mut copied) = (self.bytes[..MAGIC.len() + 4].to_vec(), 0);
        self.pool.write(&mut out)?;
        for (place, new) in changes {
            out.extend(&self.rest[copied..place.start]);
            out.extend(new);
            copied = place.end;
        }
        out.extend(&self.rest[copied..]);
        Some(out)
    }
}

/// The name of the class in a class file.
pub fn name_of(bytes: &[u8]) -> Option<&[u8]> {
    let reader = &mut Reader(bytes.strip_prefix(&MAGIC)?.get(4..)?);
    let (pool, _flags) = (Pool::read(reader)?, reader.u16()?);
    pool.class_name(reader.u16()?)
}

/// The class file, final if it was not, and otherwise not. No JVM takes that as a redefinition.
pub fn toggle_final(bytes: &[u8]) -> Option<Vec<u8>> {
    let class = Class::read(bytes)?;
    class.replace([(0..2, (Reader(class.rest).u16()? ^ FINAL).to_be_bytes().into())])
}
