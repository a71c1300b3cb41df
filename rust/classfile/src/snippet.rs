//! Code to insert into a method.
//!
//! The very call of a hook can overflow the stack, so only the caller can keep that from the program. An exception
//! empties the operand stack, so the operands wait in variables meanwhile:
//!
//! ```text
//!          store the operands
//!          test, and perhaps go to resume
//!          call the hook            // its errors go to failed
//!          go to resume
//! failed:  pop
//! resume:  load the operands
//! ```

use crate::code::Catch;
use crate::flow::THROWABLE;
use crate::frames::{self, Frame, Type};
use crate::instruction::{self, GOTO, INVOKESTATIC, POP};
use crate::pool::Pool;

/// A variable and its type.
pub(crate) type Variable = (u16, Type);

/// Code that leaves operands, and the jump that takes them if a hook is to be passed by.
pub(crate) type Test = (Vec<u8>, u8);

/// The call of a static method.
#[derive(Default)]
pub(crate) struct Hook<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub tests: Vec<Test>,
    /// The code that loads each argument, and its descriptor.
    pub arguments: Vec<(Vec<u8>, &'a str)>,
    /// Where the result goes. That stays as it is if the hook fails.
    pub keeps: Option<Variable>,
    /// The class of the errors that are dropped, or else all.
    pub drops: Option<&'a str>,
    /// A further hook of the same class, which is shown what is dropped.
    pub shows: Option<&'a str>,
}

/// Its offsets count from its start.
#[derive(Default)]
pub(crate) struct Snippet {
    pub bytes: Vec<u8>,
    pub catches: Vec<Catch>,
    pub frames: Vec<(usize, Frame)>,
    /// The types at its end. It has every variable that is in use, so any further one is free.
    pub frame: Frame,
    pub most_variables: usize,
}

pub(crate) fn load((variable, kind): &Variable) -> Option<Vec<u8>> {
    Some(instruction::load(kind.load()?, *variable))
}

/// A variable as an argument of the type `Object`, which no class loader is asked about.
pub(crate) fn object(variable: u16) -> (Vec<u8>, &'static str) {
    (instruction::load(instruction::ALOAD, variable), "Ljava/lang/Object;")
}

impl Snippet {
    pub fn new(frame: Frame) -> Self {
        Self { frame, ..Self::default() }
    }

    /// Calls a hook, which is made from the variables that have the operands, the topmost first.
    pub fn hook<'a>(
        &mut self,
        pool: &mut Pool,
        hook: impl FnOnce(&[Variable], &mut Pool) -> Option<Hook<'a>>,
    ) -> Option<()> {
        let (in_use, operands) = (self.frame.variables.len(), self.put_aside()?);
        let hook = hook(&operands, pool)?;
        self.guard(pool, hook)?;
        self.take_up(&operands)?;
        self.frame.variables.truncate(in_use);
        Some(())
    }

    /// Moves the operands into further variables, and gives those, the topmost first.
    pub fn put_aside(&mut self) -> Option<Vec<Variable>> {
        let (first, words) = (self.frame.variables.len(), std::mem::take(&mut self.frame.operands));
        let variable = |(place, kind): (usize, &Type)| Some(((first + place).try_into().ok()?, kind.clone()));
        let mut operands: Vec<Variable> = frames::values(&words).map(variable).collect::<Option<_>>()?;
        operands.reverse();
        for (variable, kind) in &operands {
            self.bytes.extend(instruction::store(kind.load()?, *variable));
        }
        self.frame.variables.extend(words);
        self.most_variables = self.most_variables.max(self.frame.variables.len());
        Some(operands)
    }

    /// Undoes [`Self::put_aside`], but leaves the variables in use.
    pub fn take_up(&mut self, operands: &[Variable]) -> Option<()> {
        for operand in operands.iter().rev() {
            self.bytes.extend(load(operand)?);
            self.frame.operands.extend(operand.1.clone().words());
        }
        Some(())
    }

    /// There must be no operands.
    pub fn guard(&mut self, pool: &mut Pool, hook: Hook) -> Option<()> {
        let (start, mut jumps) = (self.bytes.len(), Vec::new());
        for (test, opcode) in hook.tests {
            self.bytes.extend(test);
            jumps.push(self.jump(opcode));
        }
        let (loads, parameters): (Vec<_>, String) = hook.arguments.into_iter().unzip();
        let result = match &hook.keeps {
            None => "V",
            Some((_, Type::Object(name))) => &format!("L{};", str::from_utf8(name).ok()?),
            Some((_, number)) => ["I", "J"][number.width() - 1],
        };
        let method = pool.add_method(hook.class, hook.name, &format!("({parameters}){result}"))?;
        self.bytes.extend(loads.concat().into_iter().chain(instruction::with_constant(INVOKESTATIC, method)));
        if let Some((variable, kind)) = hook.keeps {
            self.bytes.extend(instruction::store(kind.load()?, variable));
        }
        let (covered, resumed) = (start..self.bytes.len(), self.frame.clone());
        jumps.push(self.jump(GOTO));
        let class = hook.drops.map_or(Some(0), |class| pool.add_class(class.as_bytes()))?;
        self.catch(covered, class);
        if let Some(name) = hook.shows {
            let (start, method) = (self.bytes.len(), pool.add_method(hook.class, name, "(Ljava/lang/Object;)V")?);
            self.bytes.extend(instruction::with_constant(INVOKESTATIC, method));
            let covered = start..self.bytes.len();
            jumps.push(self.jump(GOTO));
            self.catch(covered, class);
        }
        self.bytes.push(POP);
        self.land(&jumps, resumed)
    }

    /// Appends a jump for [`Self::land`].
    pub fn jump(&mut self, opcode: u8) -> usize {
        self.bytes.extend([opcode, 0, 0]);
        self.bytes.len() - 3
    }

    /// Lets jumps end here, with these types.
    pub fn land(&mut self, jumps: &[usize], frame: Frame) -> Option<()> {
        for &at in jumps {
            let distance = i16::try_from(self.bytes.len() - at).ok()?;
            self.bytes[at + 1..at + 3].copy_from_slice(&distance.to_be_bytes());
        }
        self.frames.push((self.bytes.len(), frame.clone()));
        self.frame = frame;
        Some(())
    }

    /// Starts the handler of a range, in which the variables were as they are now.
    pub fn catch(&mut self, covered: std::ops::Range<usize>, class: u16) {
        self.catches.push(Catch { covered, handler: self.bytes.len(), class });
        self.frame.operands = vec![Type::object(THROWABLE)];
        self.frames.push((self.bytes.len(), self.frame.clone()));
    }
}
