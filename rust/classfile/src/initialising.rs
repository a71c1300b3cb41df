//! The instructions that make a JVM initialise a class (JVMS 5.5).

use crate::bytes::Reader;
use crate::instruction::{self, INVOKESTATIC};
use crate::pool::Pool;

const GETSTATIC: u8 = 178;
const PUTSTATIC: u8 = 179;
const NEW: u8 = 187;

/// The class that the instruction at this offset needs to be initialised, if it needs any. For a member that the class
/// only inherits, it is one of its supertypes that is. `pool` gives the constants, from their count on.
pub fn needed_class(code: &[u8], at: usize, pool: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let instruction = instruction::decode(code)?.into_iter().find(|instruction| instruction.at == at)?;
    let opcode = Some(instruction.opcode()).filter(|&it| matches!(it, GETSTATIC | PUTSTATIC | INVOKESTATIC | NEW))?;
    let (bytes, index) = (pool()?, Reader(&instruction.bytes[1..]).u16()?);
    let pool = Pool::read(&mut Reader(&bytes))?;
    if opcode == NEW { pool.class_name(index) } else { pool.holder(index) }.map(Vec::from)
}
