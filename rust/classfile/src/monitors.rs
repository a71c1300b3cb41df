//! Weaves the hooks of `EvtraceMonitors` into any class.
//!
//! A call that can throw while a block holds a monitor must be covered by that block's own handler, or
//! the JIT refuses the method. Blocks of another shape than those of the usual compilers are left alone.

use crate::class::{Class, Method, STATIC, SYNCHRONIZED};
use crate::code::Code;
use crate::edits::Edits;
use crate::instruction::{
    self, ALOAD, ASTORE, DUP, INVOKESPECIAL, INVOKESTATIC, Instruction, LDC_W, MONITORENTER, MONITOREXIT, NOP,
};
use crate::pool::Pool;

const HOOKS: &str = "java/util/concurrent/locks/EvtraceMonitors";
const SPIN_HOOKS: &str = "java/util/concurrent/locks/EvtraceSpins";
const OF_LOCK: &str = "(Ljava/lang/Object;)V";

/// The names of the calls that are woven.
pub(crate) const CALLS: [&[u8]; 3] = [b"wait", b"notify", b"notifyAll"];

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
    /// At this offset, with the block's handler made to cover it.
    Early { at: usize, variable: u16, handler: usize },
}

fn call(pool: &mut Pool, name: &str, descriptor: &str) -> Option<Vec<u8>> {
    Some(instruction::with_constant(INVOKESTATIC, pool.add_method(HOOKS, name, descriptor)?))
}

/// `None` if the pool is full.
pub(crate) fn edit(class: &mut Class, method: &Method, code: &Code, edits: &mut Edits, spins: bool) -> Option<()> {
    if method.is(SYNCHRONIZED) {
        edit_method(class, method, code, edits)?;
    }
    if let Some((blocks, exits)) = find_blocks(code, method) {
        edit_blocks(&mut class.pool, &blocks, &exits, edits)?;
        for block in blocks.iter().filter(|_| spins) {
            let hook = class.pool.add_method(SPIN_HOOKS, "entering", OF_LOCK)?;
            edits.at(block.enter).before.extend([vec![DUP], instruction::with_constant(INVOKESTATIC, hook)].concat());
        }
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
            Exit::Early { at, variable, handler } => {
                edits.at(at).before.extend(with_lock(pool, variable, "leaving", OF_LOCK)?);
                edits.at(at).guard = Some(handler);
            }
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
fn find_blocks(code: &Code, method: &Method) -> Option<(Vec<Block>, Vec<Exit>)> {
    let places = |opcode: u8| (0..code.instructions.len()).filter(move |&i| code.instructions[i].opcode() == opcode);
    let blocks: Vec<Block> = places(MONITORENTER).map(|index| block(code, index)).collect::<Option<_>>()?;
    let exits = places(MONITOREXIT).map(|index| exit(code, method, &blocks, index)).collect::<Option<_>>()?;
    Some((blocks, exits))
}

fn block(code: &Code, index: usize) -> Option<Block> {
    let [ref earlier @ .., last, enter] = code.instructions[..=index] else { return None };
    let variable = match last.variable()? {
        (ASTORE, variable) if earlier.last()?.opcode() == DUP => variable,
        (ALOAD, variable) => variable,
        _ => return None,
    };
    let leaves = |&handler: &usize| exit_in_handler(code, handler, variable).is_some();
    let begun = code.catches.iter().filter(|catch| catch.class == 0 && catch.covered.start == enter.end());
    let handler = begun.map(|catch| catch.handler).find(leaves)?;
    let only_catches_all = code.catches.iter().all(|catch| catch.handler != handler || catch.class == 0);
    let is_apart = !code.instructions[code.index_of(handler)?.checked_sub(1)?].falls_through();
    (only_catches_all && is_apart).then_some(Block { enter: enter.at, variable, handler })
}

/// The offset of the `monitorexit` that a handler starts with.
fn exit_in_handler(code: &Code, handler: usize, variable: u16) -> Option<usize> {
    let handler = &code.instructions[code.index_of(handler)?..];
    match handler.iter().skip_while(|instruction| is_trivial(instruction, variable)).take(2).collect::<Vec<_>>()[..] {
        [load, exit] if load.variable() == Some((ALOAD, variable)) && exit.opcode() == MONITOREXIT => Some(exit.at),
        _ => None,
    }
}

/// Whether a hook that loads `variable` means the same before this instruction as after it.
fn is_trivial(instruction: &Instruction, variable: u16) -> bool {
    instruction.opcode() == NOP || instruction.stored().is_some_and(|stored| stored != variable)
}

fn exit(code: &Code, method: &Method, blocks: &[Block], index: usize) -> Option<Exit> {
    let [ref body @ .., load, exit] = code.instructions[..=index] else { return None };
    let (ALOAD, variable) = load.variable()? else { return None };
    let handlers = || blocks.iter().filter(|block| block.variable == variable).map(|block| block.handler);
    if handlers().any(|handler| exit_in_handler(code, handler, variable) == Some(exit.at)) {
        return Some(Exit::InHandler);
    }
    let cover = |at: usize| code.finally_at(at).filter(|&own| handlers().any(|handler| handler == own));
    let targets: Vec<usize> = code.instructions.iter().flat_map(Instruction::targets).collect();
    if targets.contains(&exit.at) {
        return None;
    }
    if cover(load.at).is_some() && cover(exit.end()).is_none() {
        return Some(Exit::Around { load: load.at, exit: exit.at, variable });
    }

    // Kotlin's and Scala's handlers end before the exit. One can be made to cover the hook where the variables
    // are as it expects: where a frame says so, or after a covered instruction that leaves them alone.
    let mut at = load.at;
    for previous in body.iter().rev() {
        let handler = cover(at).or(cover(previous.at))?;
        let fits = match targets.contains(&at) {
            true => code.frame_fits(method, at, handler),
            false if is_trivial(previous, variable) => {
                at = previous.at;
                continue;
            }
            false => previous.stored().is_none() && previous.opcode() != INVOKESPECIAL,
        };
        return (fits || cover(at).is_some()).then_some(Exit::Early { at, variable, handler });
    }
    None
}
