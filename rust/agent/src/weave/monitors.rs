//! Weaves the hooks of `EvtraceMonitors` into any class.
//!
//! A call that can throw while a block holds a monitor must be covered by that block's own handler, or
//! the JIT refuses the method. Blocks of another shape than those of the usual compilers are left alone.

use super::class::{Class, Method, STATIC, SYNCHRONIZED};
use super::code::Code;
use super::edits::Edits;
use super::instruction::{self, ALOAD, ASTORE, DUP, INVOKESTATIC, Instruction, LDC_W, MONITORENTER, MONITOREXIT, NOP};
use super::pool::Pool;

const HOOKS: &str = "java/util/concurrent/locks/EvtraceMonitors";
const OF_LOCK: &str = "(Ljava/lang/Object;)V";

/// The names of the calls that are woven.
pub(super) const CALLS: [&[u8]; 3] = [b"wait", b"notify", b"notifyAll"];

/// The first version in which a class can load itself as a constant.
const CLASS_CONSTANTS: u16 = 49;

/// A synchronized block.
struct Block {
    /// The offset of its `monitorenter`.
    enter: usize,
    /// The variable that has its object.
    variable: u16,
    /// The offset of the handler that leaves the monitor when the block throws.
    handler: usize,
}

/// Where the hook before a `monitorexit` goes.
enum Exit {
    /// The block's handler has it.
    InHandler,
    /// Just before it, and another can follow it.
    Around { load: usize, exit: usize, variable: u16 },
    /// At this offset, which is the last that the block's handler covers.
    Early { at: usize, variable: u16 },
}

fn call(pool: &mut Pool, name: &str, descriptor: &str) -> Option<Vec<u8>> {
    Some(instruction::with_constant(INVOKESTATIC, pool.add_method(HOOKS, name, descriptor)?))
}

/// `None` if the pool is full.
pub(super) fn edit(class: &mut Class, method: &Method, code: &Code, edits: &mut Edits) -> Option<()> {
    if method.is(SYNCHRONIZED) {
        edit_method(class, method, code, edits)?;
    }
    if let Some((blocks, exits)) = find_blocks(code) {
        edit_blocks(&mut class.pool, &blocks, &exits, edits)?;
    }
    edit_calls(&mut class.pool, code, edits)?;
    edits.words = edits.words.max(1);
    Some(())
}

fn edit_method(class: &mut Class, method: &Method, code: &Code, edits: &mut Edits) -> Option<()> {
    let lock = if method.is(STATIC) {
        (class.version >= CLASS_CONSTANTS).then(|| instruction::with_constant(LDC_W, class.index))
    } else {
        edits.keeps_receiver.then(|| instruction::load(ALOAD, 0))
    };
    let Some(lock) = lock else { return Some(()) };
    let leaving = [lock.clone(), call(&mut class.pool, "leaving", OF_LOCK)?].concat();
    edits.entry.extend([lock, call(&mut class.pool, "entered", OF_LOCK)?].concat());
    for instruction in code.instructions.iter().filter(|instruction| instruction.is_return()) {
        edits.at(instruction.at).before.extend(&leaving);
    }
    edits.on_throw.extend(leaving);
    // The handler has the exception on its stack, in a method that may have needed none.
    edits.words = edits.words.max(2u16.saturating_sub(code.max_stack));
    Some(())
}

fn edit_blocks(pool: &mut Pool, blocks: &[Block], exits: &[Exit], edits: &mut Edits) -> Option<()> {
    let with_lock = |pool: &mut Pool, variable: u16, name: &str, descriptor: &str| {
        Some([instruction::load(ALOAD, variable), call(pool, name, descriptor)?].concat())
    };
    for &Block { enter, variable, handler } in blocks {
        edits.at(enter).after.extend(with_lock(pool, variable, "entered", OF_LOCK)?);
        edits.at(handler).detour = with_lock(pool, variable, "leaving", OF_LOCK)?;
    }
    for exit in exits {
        match *exit {
            Exit::InHandler => {}
            Exit::Around { load, exit, variable } => {
                let descriptor = "(Ljava/lang/Object;)Ljava/lang/Object;";
                edits.at(load).before.extend(with_lock(pool, variable, "leavingBlock", descriptor)?);
                edits.at(exit).after.extend(call(pool, "left", OF_LOCK)?);
            }
            Exit::Early { at, variable } => edits.at(at).before.extend(with_lock(pool, variable, "leaving", OF_LOCK)?),
        }
    }
    Some(())
}

/// These methods of `Object` are final, so their names tell them, whatever class the call names.
fn edit_calls(pool: &mut Pool, code: &Code, edits: &mut Edits) -> Option<()> {
    for instruction in code.instructions.iter().filter(|instruction| instruction.opcode() != INVOKESTATIC) {
        let Some(callee) = instruction.called().and_then(|index| pool.callee(index)) else { continue };
        let (name, descriptor) = match (callee.name, callee.descriptor) {
            (b"wait", b"()V") => ("await", OF_LOCK),
            (b"wait", b"(J)V") => ("await", "(Ljava/lang/Object;J)V"),
            (b"wait", b"(JI)V") => ("await", "(Ljava/lang/Object;JI)V"),
            (b"notify", b"()V") => ("notified", OF_LOCK),
            (b"notifyAll", b"()V") => ("notifiedAll", OF_LOCK),
            _ => continue,
        };
        let (hook, mut woven) = (call(pool, name, descriptor)?, Vec::new());
        if name != "await" {
            woven.extend([&[DUP], instruction.bytes].concat());
        }
        edits.at(instruction.at).instead = Some([woven, hook].concat());
    }
    Some(())
}

/// All the blocks of a method and all their exits, or `None` if any has an unknown shape.
fn find_blocks(code: &Code) -> Option<(Vec<Block>, Vec<Exit>)> {
    let places = |opcode: u8| (0..code.instructions.len()).filter(move |&i| code.instructions[i].opcode() == opcode);
    let blocks: Vec<Block> = places(MONITORENTER).map(|index| block(code, index)).collect::<Option<_>>()?;
    let exits = places(MONITOREXIT).map(|index| exit(code, &blocks, index)).collect::<Option<_>>()?;
    Some((blocks, exits))
}

fn block(code: &Code, index: usize) -> Option<Block> {
    let [ref earlier @ .., last, enter] = code.instructions[..=index] else { return None };
    let variable = match last.variable()? {
        (ASTORE, variable) if earlier.last()?.opcode() == DUP => variable,
        (ALOAD, variable) => variable,
        _ => return None,
    };
    let handler = code.finally_at(enter.end()).filter(|&handler| code.finally_at(enter.at) != Some(handler))?;
    let first = code.index_of(handler)?;
    let leaves = exit_in_handler(&code.instructions[first..], variable).is_some();
    let only_catches_all = code.catches.iter().all(|catch| catch.handler != handler || catch.class == 0);
    let is_apart = !code.instructions[first.checked_sub(1)?].falls_through();
    (leaves && only_catches_all && is_apart).then_some(Block { enter: enter.at, variable, handler })
}

/// The offset of the `monitorexit` that a handler starts with.
fn exit_in_handler(handler: &[Instruction], variable: u16) -> Option<usize> {
    match handler.iter().skip_while(|instruction| is_trivial(instruction, variable)).take(2).collect::<Vec<_>>()[..] {
        [load, exit] if load.variable() == Some((ALOAD, variable)) && exit.opcode() == MONITOREXIT => Some(exit.at),
        _ => None,
    }
}

/// Whether a hook that loads `variable` means the same before this instruction as after it.
fn is_trivial(instruction: &Instruction, variable: u16) -> bool {
    instruction.opcode() == NOP || instruction.stored().is_some_and(|stored| stored != variable)
}

fn exit(code: &Code, blocks: &[Block], index: usize) -> Option<Exit> {
    let [ref body @ .., load, exit] = code.instructions[..=index] else { return None };
    let (ALOAD, variable) = load.variable()? else { return None };
    let handlers = || blocks.iter().filter(|block| block.variable == variable).map(|block| block.handler);
    let own_exit = |handler: usize| exit_in_handler(&code.instructions[code.index_of(handler)?..], variable);
    if handlers().any(|handler| own_exit(handler) == Some(exit.at)) {
        return Some(Exit::InHandler);
    }
    let is_covered = |at: usize| handlers().any(|handler| code.finally_at(at) == Some(handler));
    // Kotlin's handler ends before the exit, at the store of the block's result.
    let trivial = body.iter().rev().take_while(|instruction| is_trivial(instruction, variable));
    let at = [&load].into_iter().chain(trivial).map(|instruction| instruction.at).find(|&at| is_covered(at))?;
    if code.instructions.iter().flat_map(Instruction::targets).any(|target| at < target && target <= exit.at) {
        return None;
    }
    let can_follow = at == load.at && !is_covered(exit.end());
    Some(if can_follow { Exit::Around { load: at, exit: exit.at, variable } } else { Exit::Early { at, variable } })
}
