//! Finds where the references that each instruction takes were made.
//!
//! JVMTI shows no exception table, so none is used. Code to which no instruction leads is taken for a handler, and
//! there a variable may have whatever the method ever stores in it.

use std::collections::BTreeSet;

use super::program::{Code, Member};
use crate::frames::{Type, words};
use crate::instruction::{self, ACONST_NULL, ALOAD, ASTORE, GOTO, ILOAD, INVOKESTATIC, ISTORE, Instruction};
use crate::weave::HOOKS;

/// The words that one method's analysis may copy or compare. It bounds both time and memory.
const MOST_WORK: usize = 1 << 21;

/// Where a reference was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// It is this word of the arguments, among which the receiver is the first.
    Parameter(u16),
    /// It is the result of the instruction with this index.
    Result(u16),
    /// It was thrown, or has too many sources.
    Unknown,
}

/// All that a word can come from, in order. Null and numbers come from nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sources([Option<Source>; 4]);

impl Sources {
    fn of(source: Source) -> Self {
        Self([Some(source), None, None, None])
    }

    pub fn iter(self) -> impl Iterator<Item = Source> {
        self.0.into_iter().flatten()
    }

    pub fn single(self) -> Option<Source> {
        self.0[0].filter(|_| self.0[1].is_none())
    }

    /// Says whether that was news.
    fn add(&mut self, other: Self) -> bool {
        if *self == other || other == Self::default() {
            return false;
        }
        let (old, all) = (*self, BTreeSet::from_iter(self.iter().chain(other.iter())));
        let (is_known, mut each) = (all.len() <= self.0.len() && !all.contains(&Source::Unknown), all.into_iter());
        *self = if is_known { Self(std::array::from_fn(|_| each.next())) } else { Self::of(Source::Unknown) };
        *self != old
    }
}

/// An instruction, and what it takes.
pub(super) struct Step {
    pub at: usize,
    pub opcode: u8,
    pub member: Option<Member>,
    /// Word by word, the deepest first. Dead code has none.
    pub operands: Vec<Sources>,
}

impl Step {
    /// Whether it calls one of the hooks that the agent weaves in.
    pub fn is_hook(&self) -> bool {
        self.opcode == INVOKESTATIC && self.member.as_ref().is_some_and(|hook| hook.class.starts_with(HOOKS))
    }
}

/// The variables, and above them the operands.
type State = Vec<Sources>;

struct Flow<'a> {
    instructions: Vec<Instruction<'a>>,
    steps: Vec<Step>,
    is_target: Vec<bool>,
    /// At the start of each block that has been reached.
    states: Vec<Option<State>>,
    /// The blocks whose states have changed.
    open: BTreeSet<usize>,
    /// For each variable, all that it ever has.
    stored: Vec<Sources>,
    /// The blocks whose variables may have any of that, and their operands.
    resumptions: Vec<(usize, Vec<Sources>)>,
    work_left: usize,
}

/// `arguments` is a number of words. `None` if the code is malformed or too large.
pub(super) fn find(code: Code, arguments: usize) -> Option<Vec<Step>> {
    let instructions = instruction::decode(&code.bytes).filter(|all| u16::try_from(all.len()).is_ok())?;
    let step =
        |(each, member): (&Instruction, _)| Step { at: each.at, opcode: each.opcode(), member, operands: vec![] };
    let used = instructions.iter().filter_map(Instruction::variable).map(|(_, variable)| usize::from(variable) + 2);
    let mut stored = Vec::from_iter((0..u16::try_from(arguments).ok()?).map(|it| Sources::of(Source::Parameter(it))));
    stored.resize(used.max().unwrap_or(0).max(arguments), Sources::default());
    let mut flow = Flow {
        steps: instructions.iter().zip(code.members).map(step).collect(),
        is_target: vec![false; instructions.len()],
        states: vec![None; instructions.len()],
        instructions,
        open: BTreeSet::new(),
        stored,
        resumptions: Vec::new(),
        work_left: MOST_WORK,
    };
    flow.run().map(|()| flow.steps)
}

/// The words of a method's parameters, and of its result.
pub(super) fn widths(descriptor: &[u8]) -> (usize, usize) {
    let (parameters, result) = Type::of_method(descriptor);
    (words(&parameters).len(), result.map_or(0, |result| result.width()))
}

impl Flow<'_> {
    fn index_of(&self, at: usize) -> Option<usize> {
        self.instructions.binary_search_by_key(&at, |instruction| instruction.at).ok()
    }

    fn run(&mut self) -> Option<()> {
        for target in self.instructions.iter().flat_map(Instruction::targets).collect::<Vec<_>>() {
            let index = self.index_of(target)?;
            self.is_target[index] = true;
        }
        let handlers = (1..self.instructions.len()).filter(|&index| self.is_handler(index));
        self.resumptions = handlers.map(|index| (index, vec![Sources::of(Source::Unknown)])).collect();
        self.reach(0, &self.stored.clone())?;
        while !self.open.is_empty() {
            while let Some(block) = self.open.pop_first() {
                self.run_block(block)?;
            }
            for (block, operands) in self.resumptions.clone() {
                self.reach(block, &[&self.stored[..], &operands].concat())?;
            }
        }
        Some(())
    }

    /// The handler of a hook does not count: it goes on where the hook would have, with the same variables.
    fn is_handler(&self, index: usize) -> bool {
        let follows_hook = || match &self.steps[..index] {
            [.., hook, jump] if hook.is_hook() => jump.opcode == GOTO,
            [.., hook, _, jump] if hook.is_hook() => {
                jump.opcode == GOTO && self.instructions[index - 2].stored().is_some()
            }
            _ => false,
        };
        !self.is_target[index] && !self.instructions[index - 1].falls_through() && !follows_hook()
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work_left = self.work_left.checked_sub(work + 1)?;
        Some(())
    }

    fn reach(&mut self, block: usize, state: &State) -> Option<()> {
        self.spend(state.len())?;
        let is_news = match self.states.get_mut(block)? {
            Some(known) if known.len() != state.len() => return None,
            Some(known) => known.iter_mut().zip(state).fold(false, |is_news, (old, &new)| old.add(new) | is_news),
            unknown => unknown.replace(state.clone()).is_none(),
        };
        self.open.extend(is_news.then_some(block));
        Some(())
    }

    fn run_block(&mut self, block: usize) -> Option<()> {
        let mut state = self.states[block].clone()?;
        self.spend(state.len())?;
        for index in block..self.instructions.len() {
            let instruction = self.instructions[index];
            self.execute(index, &mut state)?;
            self.spend(self.steps[index].operands.len())?;
            for target in instruction.targets() {
                self.reach(self.index_of(target)?, &state)?;
            }
            if matches!(instruction.opcode(), 168 | 201) {
                // A subroutine takes its return address, and may store in any variable.
                let operands = state.get(self.stored.len()..state.len() - 1)?.to_vec();
                self.spend(operands.len())?;
                self.resumptions.push((index + 1, operands));
                break;
            } else if !instruction.falls_through() {
                break;
            } else if *self.is_target.get(index + 1)? {
                return self.reach(index + 1, &state);
            }
        }
        Some(())
    }

    fn execute(&mut self, index: usize, state: &mut State) -> Option<()> {
        let (instruction, step, nothing) = (self.instructions[index], &mut self.steps[index], Sources::default());
        let (taken, made) = effect(instruction, step.member.as_ref())?;
        step.operands = state.split_off(state.len().checked_sub(taken).filter(|&rest| rest >= self.stored.len())?);
        let operands = &step.operands[..];
        match (instruction.variable(), step.opcode) {
            (Some((ALOAD, variable)), _) => state.push(state[usize::from(variable)]),
            (Some((ISTORE..=ASTORE, variable)), _) => {
                state[variable.into()..][..taken].copy_from_slice(operands);
                self.stored[usize::from(variable)].add(operands[0]);
            }
            (_, 89..=94) => state.extend([&operands[2 * taken - made..], operands].concat()),
            (_, 95) => state.extend(operands.iter().rev()),
            (_, 18 | 19 | 50 | 178..=189 | 197) if made == 1 => state.push(Sources::of(Source::Result(index as u16))),
            _ => state.resize(state.len() + made, nothing),
        }
        Some(())
    }
}

/// How many words an instruction takes from the operands, and how many it leaves there (JVMS 6.5).
fn effect(instruction: Instruction, member: Option<&Member>) -> Option<(usize, usize)> {
    // Where opcodes differ only in their type, those for `long` and `double` are every second one.
    let (opcode, width) = (instruction.opcode(), |place: u8| 1 + usize::from(place % 2));
    let field = || Some(Type::take(&mut &member?.descriptor[..])?.width());
    Some(match (instruction.variable(), opcode) {
        (Some((load @ ..=ALOAD, _)), _) => (0, width(load - ILOAD)),
        (Some((store, _)), _) => (width(store - ISTORE), 0),
        (_, 9 | 10 | 14 | 15 | 20) => (0, 2),
        (_, ACONST_NULL..=19 | 168 | 187 | 201) => (0, 1),
        (_, 47 | 49 | 95) => (2, 2),
        (_, 46..=53 | 136 | 137 | 142 | 144 | 149 | 150) => (2, 1),
        (_, 80 | 82) => (4, 0),
        (_, 79..=86) => (3, 0),
        (_, 87 | 120..=125 | 153..=158 | 170 | 171 | 176 | 194 | 195 | 198 | 199) => (1, 0),
        (_, 88 | 159..=166) => (2, 0),
        (_, 89..=94) => {
            let (copied, passed) = (usize::from(opcode - 86) / 3, usize::from(opcode - 89) % 3);
            (copied + passed, 2 * copied + passed)
        }
        (_, 96..=115 | 126..=131) => (2 * width(opcode), width(opcode)),
        (_, 133 | 135 | 140 | 141) => (1, 2),
        (_, 148 | 151 | 152) => (4, 1),
        (_, 178 | 180) => (usize::from(opcode == 180), field()?),
        (_, 179 | 181) => (usize::from(opcode == 181) + field()?, 0),
        (_, 182..=186) => {
            let (parameters, result) = widths(&member?.descriptor);
            (parameters + usize::from(!matches!(opcode, INVOKESTATIC | 186)), result)
        }
        (_, 188..=190 | 193) => (1, 1),
        (_, 197) => (instruction.bytes[3].into(), 1),
        // The rest leave a reference as it is, replace a number with one as wide, or end the path.
        _ => (0, 0),
    })
}
