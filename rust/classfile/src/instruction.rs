//! Bytecode instructions: their lengths, and where they jump.

use crate::bytes::Reader;

pub(crate) const NOP: u8 = 0;
pub(crate) const ACONST_NULL: u8 = 1;
pub(crate) const ICONST_0: u8 = 3;
pub(crate) const ICONST_1: u8 = 4;
pub(crate) const LCONST_0: u8 = 9;
pub(crate) const LDC_W: u8 = 19;
pub(crate) const ILOAD: u8 = 21;
pub(crate) const ALOAD: u8 = 25;
pub(crate) const ISTORE: u8 = 54;
pub(crate) const ASTORE: u8 = 58;
pub(crate) const POP: u8 = 87;
pub(crate) const DUP: u8 = 89;
pub(crate) const I2L: u8 = 133;
pub(crate) const LCMP: u8 = 148;
pub(crate) const IFEQ: u8 = 153;
pub(crate) const IFLT: u8 = 155;
pub(crate) const GOTO: u8 = 167;
const TABLESWITCH: u8 = 170;
const LOOKUPSWITCH: u8 = 171;
pub(crate) const ARETURN: u8 = 176;
pub(crate) const GETFIELD: u8 = 180;
pub(crate) const INVOKESPECIAL: u8 = 183;
pub(crate) const INVOKESTATIC: u8 = 184;
pub(crate) const ATHROW: u8 = 191;
pub(crate) const INSTANCEOF: u8 = 193;
/// The opcode that enters a monitor.
pub const MONITORENTER: u8 = 194;
/// The opcode that leaves a monitor.
pub const MONITOREXIT: u8 = 195;
const WIDE: u8 = 196;
pub(crate) const IFNULL: u8 = 198;
const GOTO_W: u8 = 200;

/// One instruction of a method.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// Its offset in the method.
    pub at: usize,
    /// Its opcode and operands.
    pub bytes: &'a [u8],
}

/// `None` if the code is malformed.
pub fn decode(code: &[u8]) -> Option<Vec<Instruction<'_>>> {
    let (mut instructions, mut reader) = (Vec::new(), Reader(code));
    while !reader.0.is_empty() {
        let at = code.len() - reader.0.len();
        instructions.push(Instruction { at, bytes: reader.take(length(reader, at)?)? });
    }
    Some(instructions)
}

/// The bytes between a switch at this offset and its operands.
fn padding(at: usize) -> usize {
    3 - at % 4
}

fn length(mut reader: Reader, at: usize) -> Option<usize> {
    Some(match reader.u8()? {
        16 | 18 | 21..=25 | 54..=58 | 169 | 188 => 2,
        17 | 19 | 20 | 132 | 153..=168 | 178..=184 | 187 | 189 | 192 | 193 | 198 | 199 => 3,
        197 => 4,
        185 | 186 | 200 | 201 => 5,
        WIDE => 4 + 2 * usize::from(reader.u8()? == 132),
        TABLESWITCH => {
            reader.take(padding(at) + 4)?;
            let (low, high) = (i64::from(reader.i32()?), i64::from(reader.i32()?));
            1 + padding(at) + 12 + 4 * usize::try_from(high - low + 1).ok()?
        }
        LOOKUPSWITCH => {
            reader.take(padding(at) + 4)?;
            1 + padding(at) + 8 + 8 * usize::try_from(reader.i32()?).ok()?
        }
        ..202 => 1,
        _ => return None,
    })
}

/// An instruction that loads a variable.
pub(crate) fn load(opcode: u8, variable: u16) -> Vec<u8> {
    with_variable(opcode, 26 + (opcode - ILOAD) * 4, variable)
}

/// An instruction that stores what the opcode `load` loads.
pub(crate) fn store(load: u8, variable: u16) -> Vec<u8> {
    with_variable(ISTORE + (load - ILOAD), 59 + (load - ILOAD) * 4, variable)
}

fn with_variable(opcode: u8, short_form: u8, variable: u16) -> Vec<u8> {
    match variable.to_be_bytes() {
        [0, low @ ..4] => vec![short_form + low],
        [0, low] => vec![opcode, low],
        [high, low] => vec![WIDE, opcode, high, low],
    }
}

/// An instruction that takes the index of a constant.
pub(crate) fn with_constant(opcode: u8, index: u16) -> Vec<u8> {
    [&[opcode][..], &index.to_be_bytes()].concat()
}

impl Instruction<'_> {
    /// Its first byte.
    pub fn opcode(&self) -> u8 {
        self.bytes[0]
    }

    pub(crate) fn end(&self) -> usize {
        self.at + self.bytes.len()
    }

    /// For a load or a store, its opcode in the plain form, and its variable.
    pub(crate) fn variable(&self) -> Option<(u8, u16)> {
        match *self.bytes {
            [opcode @ (21..=25 | 54..=58), variable] => Some((opcode, variable.into())),
            [WIDE, opcode @ (21..=25 | 54..=58), high, low] => Some((opcode, u16::from_be_bytes([high, low]))),
            [opcode @ 26..=45] => Some((ILOAD + (opcode - 26) / 4, u16::from(opcode - 26) % 4)),
            [opcode @ 59..=78] => Some((ISTORE + (opcode - 59) / 4, u16::from(opcode - 59) % 4)),
            _ => None,
        }
    }

    /// The variable that it stores to.
    pub(crate) fn stored(&self) -> Option<u16> {
        self.variable().filter(|&(opcode, _)| opcode >= ISTORE).map(|(_, variable)| variable)
    }

    /// For a call of a named method, the index of its constant.
    pub(crate) fn called(&self) -> Option<u16> {
        self.constant().filter(|_| matches!(self.opcode(), 182..=185))
    }

    /// Its first operand, as the index of a constant.
    pub(crate) fn constant(&self) -> Option<u16> {
        let operands = &mut Reader(&self.bytes[1..]);
        operands.u16().or_else(|| operands.u8().map(u16::from))
    }

    pub(crate) fn is_return(&self) -> bool {
        matches!(self.opcode(), 172..=177)
    }

    pub(crate) fn falls_through(&self) -> bool {
        !self.is_return() && !matches!(self.opcode(), GOTO | GOTO_W | 169 | TABLESWITCH | LOOKUPSWITCH | ATHROW)
    }

    /// Its length at another offset.
    pub(crate) fn length_at(&self, at: usize) -> usize {
        match self.opcode() {
            TABLESWITCH | LOOKUPSWITCH => self.bytes.len() - padding(self.at) + padding(at),
            _ => self.bytes.len(),
        }
    }

    /// The offsets to which it can jump.
    pub(crate) fn targets(&self) -> Vec<usize> {
        let mut targets = Vec::new();
        self.write(&mut Vec::new(), |target| {
            targets.push(target);
            Some(0)
        });
        targets
    }

    /// Appends it to a method's code, with each target replaced. `None` if a jump does not reach.
    pub(crate) fn write(&self, code: &mut Vec<u8>, mut moved: impl FnMut(usize) -> Option<usize>) -> Option<()> {
        let (at, operands) = (code.len(), &mut Reader(&self.bytes[1..]));
        let mut jump = |distance: i32| Some(moved(self.at.checked_add_signed(distance as isize)?)? as i32 - at as i32);
        code.push(self.opcode());
        match self.opcode() {
            153..=168 | 198 | 199 => {
                code.extend(i16::try_from(jump((operands.u16()? as i16).into())?).ok()?.to_be_bytes())
            }
            GOTO_W | 201 => code.extend(jump(operands.i32()?)?.to_be_bytes()),
            opcode @ (TABLESWITCH | LOOKUPSWITCH) => {
                operands.take(padding(self.at))?;
                code.resize(code.len() + padding(at), 0);
                for (index, word) in std::iter::from_fn(|| operands.i32()).enumerate() {
                    let is_jump = index == 0 || index > 2 && (opcode == TABLESWITCH || index % 2 == 1);
                    code.extend(if is_jump { jump(word)? } else { word }.to_be_bytes());
                }
            }
            _ => code.extend(operands.0),
        }
        Some(())
    }
}
