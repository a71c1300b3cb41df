//! A class file, read only as far as is needed to replace the code of its methods.

use crate::bytes::{Reader, put_sized};
use crate::pool::Pool;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];

/// The access flag of a static member.
pub const STATIC: u16 = 0x08;
/// The access flag of a synchronized method.
pub const SYNCHRONIZED: u16 = 0x20;

/// A method that has code.
#[derive(Clone, Copy)]
pub(crate) struct Method<'a> {
    flags: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// The body of its `Code` attribute.
    pub code: &'a [u8],
}

impl Method<'_> {
    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    /// The first letter of each parameter's descriptor.
    pub fn parameters(&self) -> Vec<u8> {
        let (mut letters, mut rest) = (Vec::new(), self.descriptor.iter().copied().skip(1));
        while let Some(first) = rest.next().filter(|&letter| letter != b')') {
            let element = if first == b'[' { rest.find(|&letter| letter != b'[') } else { Some(first) };
            if element == Some(b'L') {
                rest.find(|&letter| letter == b';');
            }
            letters.push(first);
        }
        letters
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
        let methods = reader.list(|method| {
            let (flags, name, descriptor) = (method.u16()?, pool.text(method.u16()?)?, pool.text(method.u16()?)?);
            let code = method.attributes()?.into_iter().find(|&(name, _)| pool.text(name) == Some(b"Code"));
            Some(code.map(|(_, code)| Method { flags, name, descriptor, code }))
        })?;
        let (name, methods) = (pool.class_name(index)?, methods.into_iter().flatten().collect());
        Some(Self { bytes, rest, version, pool, index, name, methods })
    }

    /// The class file with new code for some of its methods, which must be in their order.
    pub fn write(&self, changes: &[(Method, Vec<u8>)]) -> Option<Vec<u8>> {
        let mut out = self.bytes[..MAGIC.len() + 4].to_vec();
        self.pool.write(&mut out)?;
        let mut copied = 0;
        for (method, code) in changes {
            let start = method.code.as_ptr().addr() - self.rest.as_ptr().addr();
            out.extend(&self.rest[copied..start - size_of::<u32>()]);
            put_sized(&mut out, code);
            copied = start + method.code.len();
        }
        out.extend(&self.rest[copied..]);
        Some(out)
    }
}
