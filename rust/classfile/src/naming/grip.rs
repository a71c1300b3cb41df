//! Tells from the code on a thread's stack whether it may be between taking a lock and giving it back.
//!
//! It looks at no object, so any lock of the same class counts. What cannot be read counts as doubt.

use std::collections::HashMap;

use super::lenders::{self, ANY_POOL, Dealing};
use super::program::{Member, Method, MethodId, Program};
use super::{Place, hierarchy, kinds};
use crate::instruction::{self, INVOKESPECIAL, INVOKESTATIC, Instruction};
use crate::lending;

/// The limits of one search: the classes that it looks up, and how far it follows calls.
const MOST_LOOKUPS: usize = 48;
const MOST_DEPTH: usize = 4;

const NATIVE: u16 = 0x100;

/// What a call can do to the count of a thread's holds, as a set.
type Effect = u8;
const GIVES: Effect = 1;
const NEITHER: Effect = 2;
const TAKES: Effect = 4;
const ANY: Effect = GIVES | NEITHER | TAKES;

/// The JDK's types through which a program's own code is called.
const INDIRECT: [&[u8]; 7] = [
    b"java/lang/Runnable",
    b"java/lang/AutoCloseable",
    b"java/io/Closeable",
    b"java/util/function/",
    b"java/util/concurrent/Callable",
    b"java/lang/reflect/Method",
    b"java/lang/invoke/MethodHandle",
];

/// The result of [`grip`], the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grip {
    /// No frame has taken such a lock, or will give one back.
    Free,
    /// A frame stands between calls that may do so.
    Doubtful,
    /// A frame will give one back.
    WillRelease,
    /// A frame has taken one.
    Took,
}

/// `stack` is innermost first. `lock` is the JDK's class, without what follows a `$`; or `pool` for any pool.
pub fn grip(program: &dyn Program, stack: &[Place], lock: &[u8]) -> Grip {
    let (mut search, mut callee, mut grip) =
        (Search { program, lock, effects: HashMap::new(), lookups: 0 }, vec![], Grip::Free);
    let borrower = (lock == ANY_POOL).then(|| lenders::borrower(program, stack)).flatten();
    // The first frame that will give something back means what its thread is only now taking.
    let mut is_taking = borrower.is_some();
    for &(id, at) in &stack[borrower.unwrap_or(0)..] {
        let Some((method, class)) = search.describe(id) else { return grip.max(Grip::Doubtful) };
        if lock == ANY_POOL && lending::is_of_library(&class) {
            return grip.max(Grip::Doubtful);
        }
        // A queue of the JDK's has let go of its lock while it awaits a condition.
        let is_passed = kinds::is_jdk_lock(&class) || is_jdk(&class) && kinds::is_jdk_condition(&callee);
        if !is_passed && method.flags & NATIVE == 0 {
            let own = search.frame(id, at, &class).unwrap_or(Grip::Doubtful);
            if own != Grip::WillRelease || !std::mem::take(&mut is_taking) {
                grip = grip.max(own);
            }
        }
        callee = class;
    }
    grip
}

fn is_jdk(class: &[u8]) -> bool {
    [&b"java/"[..], b"javax/", b"jdk/", b"sun/"].iter().any(|start| class.starts_with(start))
}

/// For each instruction, the indices of those that can follow it without an exception.
fn successors(instructions: &[Instruction]) -> Vec<Vec<usize>> {
    let index_of = |at: usize| instructions.binary_search_by_key(&at, |instruction| instruction.at).ok();
    let of = |each: &Instruction| {
        each.targets().into_iter().chain(each.falls_through().then(|| each.end())).filter_map(index_of).collect()
    };
    instructions.iter().map(of).collect()
}

fn reached(edges: &[Vec<usize>], start: usize) -> Vec<bool> {
    let (mut reached, mut open) = (vec![false; edges.len()], vec![start]);
    while let Some(index) = open.pop() {
        if !std::mem::replace(&mut reached[index], true) {
            open.extend(&edges[index]);
        }
    }
    reached
}

/// Whether some of these effects are `opening` ones that no `closing` one follows.
fn is_left_open(effects: impl Iterator<Item = Effect>, opening: Effect, closing: Effect) -> bool {
    effects.fold(0usize, |open, it| (open + usize::from(it == opening)).saturating_sub(usize::from(it == closing))) > 0
}

struct Search<'a> {
    program: &'a dyn Program,
    lock: &'a [u8],
    effects: HashMap<MethodId, Effect>,
    lookups: usize,
}

impl Search<'_> {
    fn describe(&self, id: MethodId) -> Option<(Method, Vec<u8>)> {
        let method = self.program.method(id)?;
        let class = self.program.class(method.class)?.name;
        Some((method, class))
    }

    fn frame(&mut self, id: MethodId, at: usize, class: &[u8]) -> Option<Grip> {
        let code = self.program.code(id)?;
        let instructions = instruction::decode(&code.bytes)?;
        let current = instructions.partition_point(|instruction| instruction.at <= at).checked_sub(1)?;
        let (forward, mut backward) = (successors(&instructions), vec![Vec::new(); instructions.len()]);
        for (index, next) in forward.iter().enumerate() {
            next.iter().for_each(|&next| backward[next].push(index));
        }
        // What the entry does not lead to is a handler, to which anything before it may lead.
        let (normal, past, future) = (reached(&forward, 0), reached(&backward, current), reached(&forward, current));
        let mut effect = |index: usize| self.call((id, class), instructions[index], code.members[index].as_ref(), 0);
        let before = Vec::from_iter((0..current).filter(|&index| past[index] || !normal[current]).map(&mut effect));
        let later = (current + 1..instructions.len()).filter(|&index| future[index] || !normal[index]);
        let after = Vec::from_iter(later.map(effect));
        Some(if is_left_open(before.iter().copied(), TAKES, GIVES) {
            Grip::Took
        } else if is_left_open(after.iter().rev().copied(), GIVES, TAKES) {
            Grip::WillRelease
        } else if before.iter().any(|it| it & TAKES != 0) && after.iter().any(|it| it & GIVES != 0) {
            Grip::Doubtful
        } else {
            Grip::Free
        })
    }

    /// The effect of a method of the lock itself, if it is one.
    fn own(&self, class: &[u8], callee: &Member) -> Option<Effect> {
        if self.lock == ANY_POOL {
            return lenders::dealing(class, callee).map(|dealing| match dealing {
                Dealing::Takes => TAKES,
                Dealing::Gives => GIVES,
                Dealing::MayGive => GIVES | NEITHER,
            });
        }
        let is_interface = class == b"java/util/concurrent/locks/Lock" && self.lock.ends_with(b"Lock");
        (is_interface || class.starts_with(self.lock)).then_some(())?;
        let name = callee.name.to_ascii_lowercase();
        let starts =
            |starts: &[&[u8]]| starts.iter().any(|it| name.strip_prefix(b"try").unwrap_or(&name).starts_with(it));
        let gives_stamp = callee.descriptor.ends_with(b")J") && starts(&[b"readlock", b"writelock", b"convert"]);
        Some(match () {
            () if starts(&[b"unlock", b"release"]) => GIVES,
            () if gives_stamp || starts(&[b"lock", b"acquire", b"drain"]) => TAKES,
            () => NEITHER,
        })
    }

    fn call(
        &mut self,
        caller: (MethodId, &[u8]),
        instruction: Instruction,
        callee: Option<&Member>,
        depth: usize,
    ) -> Effect {
        let Some(callee) = callee.filter(|_| matches!(instruction.opcode(), 182..=186)) else {
            return if matches!(instruction.opcode(), 182..=186) { ANY } else { NEITHER };
        };
        if let Some(effect) = self.own(&callee.class, callee) {
            return effect;
        }
        // A lambda may be run by the next call.
        if callee.class.is_empty() && !callee.name.starts_with(b"makeConcat")
            || INDIRECT.iter().any(|it| callee.class.starts_with(it))
        {
            return ANY;
        }
        // Only its own code takes or gives back a lock of the JDK's in a call of its own, and is then named for that.
        let is_wrapper = || is_jdk(caller.1) && [&b"lock"[..], b"Lock"].iter().any(|end| callee.name.ends_with(end));
        if callee.class.is_empty() || callee.class.starts_with(b"[") || is_jdk(&callee.class) && !is_wrapper() {
            return NEITHER;
        }
        self.lookups += 1;
        let targets =
            (self.lookups <= MOST_LOOKUPS && depth < MOST_DEPTH).then(|| self.targets(caller.0, instruction, callee));
        let effects =
            targets.flatten().unwrap_or_default().into_iter().map(|target| self.method(target, callee, depth + 1));
        effects.reduce(|all, effect| all | effect).unwrap_or(ANY)
    }

    fn targets(&self, caller: MethodId, call: Instruction, callee: &Member) -> Option<Vec<MethodId>> {
        let class = self.program.named_class(caller, call.at, &callee.class)?;
        let mut targets = Vec::from_iter(hierarchy::selected(self.program, class, callee)?.into_iter().map(|it| it.0));
        if !matches!(call.opcode(), INVOKESPECIAL | INVOKESTATIC) {
            targets.extend(hierarchy::overriding(self.program, class, callee)?);
        }
        Some(targets)
    }

    fn method(&mut self, id: MethodId, callee: &Member, depth: usize) -> Effect {
        let Some((_, class)) = self.describe(id) else { return ANY };
        // A program's subclass may have inherited it.
        if let Some(effect) = self.own(&class, callee).or(self.effects.get(&id).copied()) {
            return effect;
        }
        let effect = self.returns_with(id, &class, depth).unwrap_or(ANY);
        self.effects.insert(id, effect);
        effect
    }

    /// The effect of a method that returns normally.
    fn returns_with(&mut self, id: MethodId, class: &[u8], depth: usize) -> Option<Effect> {
        // Before each instruction, a bit for each count from three less than at the entry to three more.
        const AS_AT_ENTRY: u8 = 1 << 3;
        let code = self.program.code(id)?;
        let instructions = instruction::decode(&code.bytes)?;
        let (edges, mut counts, mut at_return) = (successors(&instructions), vec![0u8; instructions.len()], 0);
        let (mut effects, mut open) = (vec![None; instructions.len()], vec![(0, AS_AT_ENTRY)]);
        while let Some((index, new)) = open.pop() {
            if *counts.get(index)? & new == new {
                continue;
            }
            counts[index] |= new;
            let call = || self.call((id, class), instructions[index], code.members[index].as_ref(), depth);
            let (effect, before) = (*effects[index].get_or_insert_with(call), counts[index]);
            let moves =
                [(GIVES, before >> 1 | before & 1), (NEITHER, before), (TAKES, before << 1 & 0x7f | before & 0x40)];
            let after = moves.iter().filter(|(bit, _)| effect & bit != 0).fold(0, |all, (_, counts)| all | counts);
            at_return |= if instructions[index].is_return() { after } else { 0 };
            open.extend(edges[index].iter().map(|&next| (next, after)));
        }
        let parts = [(GIVES, AS_AT_ENTRY - 1), (NEITHER, AS_AT_ENTRY), (TAKES, !(2 * AS_AT_ENTRY - 1))];
        let effect = parts.iter().filter(|(_, counts)| at_return & counts != 0).fold(0, |all, (bit, _)| all | bit);
        Some(if effect == 0 { NEITHER } else { effect })
    }
}
