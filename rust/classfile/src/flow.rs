//! Finds the types before each instruction.
//!
//! A method has a frame wherever two paths meet, so the types are only followed, and never merged. Where a class
//! has no frames, no verifier reads ours either, and only the operands matter, which are alike on all paths.

use crate::class::Class;
use crate::code::Code;
use crate::frames::{Frame, Type, words};
use crate::instruction::{ALOAD, INVOKESPECIAL, INVOKESTATIC, ISTORE, Instruction};

pub(crate) const THROWABLE: &str = "java/lang/Throwable";

/// By the instruction's index; there is none for dead code. `None` if the code is malformed.
pub(crate) fn follow(class: &Class, code: &Code) -> Option<Vec<Option<Frame>>> {
    let thrown = Frame { operands: vec![Type::object(THROWABLE)], ..code.entry.clone() };
    let mut open: Vec<_> = code.catches.iter().map(|catch| (catch.handler, thrown.clone())).collect();
    open.push((0, code.entry.clone()));
    let mut found = vec![None; code.instructions.len()];
    let mut stated = found.clone();
    for (at, frame) in &code.frames {
        stated[code.index_of(*at)?] = Some(frame.clone());
    }
    while let Some((at, reached)) = open.pop() {
        let index = code.index_of(at)?;
        if found[index].is_some() {
            continue;
        }
        let (instruction, mut frame) = (&code.instructions[index], stated[index].take().unwrap_or(reached));
        found[index] = Some(frame.clone());
        frame.execute(instruction, class, code)?;
        if frame.operands.len() > code.max_stack.into() || frame.variables.len() > code.max_locals.into() {
            return None;
        }
        let is_subroutine = matches!(instruction.opcode(), 168 | 201);
        let operands =
            [&frame.operands[..], Vec::from_iter(is_subroutine.then_some(Type::UNUSABLE)).as_slice()].concat();
        open.extend(
            instruction.targets().into_iter().map(|to| (to, Frame { operands: operands.clone(), ..frame.clone() })),
        );
        open.extend(instruction.falls_through().then_some((instruction.end(), frame)));
    }
    Some(found)
}

impl Frame {
    fn pop(&mut self, words: usize) -> Option<Vec<Type>> {
        Some(self.operands.split_off(self.operands.len().checked_sub(words)?))
    }

    /// Gives variables new types, from `variable` on.
    pub fn store(&mut self, variable: usize, words: Vec<Type>) {
        let end = variable + words.len();
        self.variables.resize(end.max(self.variables.len()), Type::UNUSABLE);
        if variable > 0 && self.variables[variable - 1].width() == 2 {
            self.variables[variable - 1] = Type::UNUSABLE;
        }
        self.variables.splice(variable..end, words);
    }

    /// Changes the types as the instruction does (JVMS 6.5).
    pub fn execute(&mut self, instruction: &Instruction, class: &Class, code: &Code) -> Option<()> {
        let (opcode, pool) = (instruction.opcode(), &class.pool);
        let number = |order: u8| Type::NUMBERS[usize::from(order % 4)].clone();
        let pick = |letters: &[u8], first: u8| Type::take(&mut &letters[usize::from(opcode - first)..]);
        let named = || pool.class_name(instruction.constant()?);
        let member = || Some(pool.signature(instruction.constant()?)?.1);
        let field = || Type::take(&mut member()?);
        let (popped, pushed) = match (instruction.variable(), opcode) {
            (Some((ALOAD, variable)), _) => {
                let known = self.variables.get(usize::from(variable)).filter(|known| known.load() == Some(ALOAD));
                (0, Some(known.cloned().unwrap_or(Type::NULL)))
            }
            (Some((load @ ..ALOAD, _)), _) => (0, Some(number(load - 1))),
            (Some((store, variable)), _) => {
                let value = self.pop(number(store - ISTORE).width())?;
                self.store(variable.into(), value);
                (0, None)
            }
            (_, 1) => (0, Some(Type::NULL)),
            (_, 2..=17) => (0, pick(b"IIIIIIIJJFFFDDII", 2)),
            (_, 18..=20) => (0, Type::take(&mut pool.loaded(instruction.constant()?)?)),
            (_, 50) => match &self.pop(2)?[0] {
                Type::Object(array) => (0, Type::take(&mut array.get(1..)?).or(Some(Type::NULL))),
                _ => (0, Some(Type::NULL)),
            },
            (_, 46..=53) => (2, pick(b"IJFD-III", 46)),
            (_, 79..=86) => (2 + pick(b"IJFDIIII", 79)?.width(), None),
            (_, 87 | 120..=125 | 153..=158 | 170 | 171 | 194 | 195 | 198 | 199) => (1, None),
            (_, 88 | 159..=166) => (2, None),
            (_, 89..=94) => {
                let (copied, passed) =
                    (self.pop(usize::from(opcode - 86) / 3)?, self.pop(usize::from(opcode - 89) % 3)?);
                self.operands.extend([copied.clone(), passed, copied].concat());
                (0, None)
            }
            (_, 95) => {
                let both = self.pop(2)?;
                self.operands.extend(both.into_iter().rev());
                (0, None)
            }
            (_, 96..=115) => (number(opcode).width(), None),
            (_, 126..=131) => (number(opcode % 2).width(), None),
            (_, 133..=147) => (pick(b"IIIJJJFFFDDDIII", 133)?.width(), pick(b"JFDIFDIJDIJFIII", 133)),
            (_, 148..=152) => (2 * pick(b"JFFDD", 148)?.width(), Some(Type::INT)),
            (_, 178 | 180) => (usize::from(opcode == 180), field()),
            (_, 179 | 181) => (usize::from(opcode == 181) + field()?.width(), None),
            (_, 182..=186) => {
                let ((parameters, result), name) =
                    (Type::of_method(member()?), pool.signature(instruction.constant()?)?.0);
                self.pop(words(&parameters).len())?;
                if opcode == INVOKESPECIAL && name == b"<init>" {
                    self.construct(class, code)?;
                }
                (usize::from(!matches!(opcode, INVOKESTATIC | 186)), result)
            }
            (_, 187) => (0, Some(Type::Unconstructed(instruction.at))),
            (_, 188) => (1, Some(Type::object([b'[', *b"----ZCFDBSIJ".get(usize::from(instruction.bytes[1]))?]))),
            (_, 189) if named()?.starts_with(b"[") => (1, Some(Type::object([b"[", named()?].concat()))),
            (_, 189) => (1, Some(Type::object([b"[L", named()?, b";"].concat()))),
            (_, 190 | 193) => (1, Some(Type::INT)),
            (_, 192) => (1, Some(Type::object(named()?))),
            (_, 197) => (instruction.bytes[3].into(), Some(Type::object(named()?))),
            // The rest change no type, or end the path.
            _ => (0, None),
        };
        self.pop(popped)?;
        self.operands.extend(pushed.into_iter().flat_map(Type::words));
        Some(())
    }

    /// A constructor runs on the top operand, which changes all its copies.
    fn construct(&mut self, class: &Class, code: &Code) -> Option<()> {
        let raw = self.operands.last()?.clone();
        let made = match raw {
            Type::Unconstructed(at) => class.pool.class_name(code.instructions[code.index_of(at)?].constant()?)?,
            _ => class.name,
        };
        self.variables
            .iter_mut()
            .chain(&mut self.operands)
            .filter(|each| **each == raw)
            .for_each(|each| *each = Type::object(made));
        Some(())
    }
}
