//! What naming needs from a JVM. Names are in modified UTF-8, and those of classes in the form `pkg/Class`.

use crate::bytes::Reader;
use crate::instruction::{self, Instruction};
use crate::pool::Pool;

/// A front end's handle of a loaded class or interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassId(pub u64);

/// A front end's handle of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodId(pub u64);

/// A class or an interface.
pub struct Class {
    /// Its name.
    pub name: Vec<u8>,
    /// Its access flags.
    pub flags: u16,
    /// The class that it extends.
    pub superclass: Option<ClassId>,
}

/// A method.
pub struct Method {
    /// The class that declares it.
    pub class: ClassId,
    /// Its name.
    pub name: Vec<u8>,
    /// Its descriptor.
    pub descriptor: Vec<u8>,
    /// Its access flags.
    pub flags: u16,
}

/// A field or a method, as an instruction names it.
pub struct Member {
    /// Its class, which may only inherit it. A dynamic call has none.
    pub class: Vec<u8>,
    /// Its name.
    pub name: Vec<u8>,
    /// Its descriptor.
    pub descriptor: Vec<u8>,
}

/// A method's instructions, and the member that each names.
pub struct Code {
    pub(super) bytes: Vec<u8>,
    pub(super) members: Vec<Option<Member>>,
}

impl Code {
    /// `bytes` are as in a class file, but their indices of constants may be anything. `None` if they are malformed.
    pub fn new(bytes: Vec<u8>, mut member: impl FnMut(Instruction) -> Option<Member>) -> Option<Self> {
        let of = |each: Instruction| matches!(each.opcode(), 178..=186).then(|| member(each)).flatten();
        let members = instruction::decode(&bytes)?.into_iter().map(of).collect();
        Some(Self { bytes, members })
    }

    /// `pool` is as in a class file, from its count on.
    pub fn with_pool(bytes: Vec<u8>, pool: &[u8]) -> Option<Self> {
        let pool = Pool::read(&mut Reader(pool))?;
        Self::new(bytes, |instruction| {
            let index = instruction.constant()?;
            let (class, (name, descriptor)) = (pool.holder(index).unwrap_or_default(), pool.signature(index)?);
            Some(Member { class: class.into(), name: name.into(), descriptor: descriptor.into() })
        })
    }
}

/// The classes that are loaded. No call may load or initialise one.
pub trait Program {
    /// Describes a class.
    fn class(&self, class: ClassId) -> Option<Class>;

    /// The interfaces that a class names itself. Those that it inherits may be among them.
    fn interfaces(&self, class: ClassId) -> Vec<ClassId>;

    /// The methods of this name that a class declares.
    fn methods(&self, class: ClassId, name: &[u8]) -> Vec<MethodId>;

    /// The access flags of a field, if the class declares it.
    fn field_flags(&self, class: ClassId, field: &Member) -> Option<u16>;

    /// Every class that extends or implements it, however indirectly. `None` if they are over `most`, or unknown.
    fn subtypes(&self, class: ClassId, most: usize) -> Option<Vec<ClassId>>;

    /// A number that changes when a class gains a subtype. It may also change without cause.
    fn subtypes_version(&self, class: ClassId) -> u64;

    /// Describes a method.
    fn method(&self, method: MethodId) -> Option<Method>;

    /// A method's code, if it has any.
    fn code(&self, method: MethodId) -> Option<Code>;

    /// The class, called `name`, in which the instruction at this offset seeks its member.
    fn named_class(&self, method: MethodId, at: usize, name: &[u8]) -> Option<ClassId>;
}
