//! Weaves the hooks of `EvtraceMonitors` into any class.
//!
//! These hooks drop every exception, and not just the JVM's errors. HotSpot compiles no method in which one could
//! escape with a block's monitor held, and the class of a handler would be asked of the program's class loader.

use crate::class::{Class, Method, STATIC, SYNCHRONIZED};
use crate::code::Code;
use crate::edits::Edits;
use crate::frames::Type;
use crate::instruction::{
    self, ACONST_NULL, ALOAD, ARETURN, ASTORE, ATHROW, DUP, GOTO, IFNULL, INVOKESTATIC, Instruction, LDC_W,
    MONITORENTER, MONITOREXIT,
};
use crate::pool::Pool;
use crate::snippet::{self, Hook, Snippet, object};

/// The only class of ours that a program's classes name.
pub(crate) const HOOKS: &str = "java/util/concurrent/locks/EvtraceMonitors";

/// The names of the calls that are woven.
pub(crate) const CALLS: [&[u8]; 3] = [b"wait", b"notify", b"notifyAll"];

/// The first version in which a class can load itself as a constant.
pub(crate) const CLASS_CONSTANTS: u16 = 49;

/// What a JVM needs beyond the usual hooks.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// It spins for long before it tells of a wait, so a synchronized block gets a hook before it too.
    pub spins: bool,
    /// It has `Thread.stop`, whose exception must not be lost in a hook.
    pub stops: bool,
}

impl Dialect {
    fn hook<'a>(self, name: &'a str, argument: (Vec<u8>, &'a str)) -> Hook<'a> {
        let shows = self.stops.then_some("dropped");
        Hook { class: HOOKS, name, arguments: vec![argument], shows, ..Hook::default() }
    }
}

/// Whether the JVM asks a class loader for a class through this method.
pub(crate) fn loads_classes(method: &Method) -> bool {
    !method.is(STATIC) && method.name == b"loadClass" && method.descriptor == b"(Ljava/lang/String;)Ljava/lang/Class;"
}

/// The type of the variable that the method's hooks keep, if they do.
pub(crate) fn kept(code: &Code) -> Option<Type> {
    code.instructions.iter().any(|instruction| instruction.opcode() == MONITOREXIT).then_some(Type::INT)
}

pub(crate) fn edit(class: &mut Class, method: &Method, code: &Code, edits: &mut Edits, jvm: Dialect) -> Option<()> {
    if method.is(SYNCHRONIZED) {
        edit_method(class, method, code, edits, jvm)?;
    }
    if loads_classes(method) {
        edit_loader(&mut class.pool, edits.entry(), method.is(SYNCHRONIZED), jvm)?;
    }
    for (load, instruction, variable) in find_blocks(code, edits).unwrap_or_default() {
        let of_lock = |name| jvm.hook(name, object(variable));
        if instruction.opcode() == MONITOREXIT {
            let kept = edits.kept.clone()?;
            let (leaving, mut left) = (Hook { keeps: Some(kept.clone()), ..of_lock("leavingBlock") }, of_lock("left"));
            left.arguments.push((snippet::load(&kept)?, "I"));
            edits.before(load)?.hook(&mut class.pool, |_, _| Some(leaving))?;
            edits.after(&instruction, class)?.hook(&mut class.pool, |_, _| Some(left))?;
            continue;
        }
        if jvm.spins {
            edits.before(instruction.at)?.hook(&mut class.pool, |_, _| Some(of_lock("entering")))?;
        }
        edits.after(&instruction, class)?.hook(&mut class.pool, |_, _| Some(of_lock("entered")))?;
    }
    edit_calls(class, code, edits, jvm)
}

fn edit_method(class: &mut Class, method: &Method, code: &Code, edits: &mut Edits, jvm: Dialect) -> Option<()> {
    let lock = match method.is(STATIC) {
        true => (class.version >= CLASS_CONSTANTS).then(|| instruction::with_constant(LDC_W, class.index)),
        false => code.receiver.as_ref().map(|_| object(0).0),
    };
    let Some(lock) = lock else { return Some(()) };
    let mut call = |snippet: &mut Snippet, name| {
        snippet.hook(&mut class.pool, |_, _| Some(jvm.hook(name, (lock.clone(), object(0).1))))
    };
    call(edits.entry(), "entered")?;
    for instruction in edits.live().into_iter().filter(Instruction::is_return) {
        call(edits.before(instruction.at)?, "leaving")?;
    }
    call(edits.on_throw(), "leaving")
}

/// Answers the JVM's request for [`HOOKS`] before the loader's own code sees it, which might refuse or count it.
fn edit_loader(pool: &mut Pool, entry: &mut Snippet, is_synchronized: bool, jvm: Dialect) -> Option<()> {
    let before = entry.frame.clone();
    entry.bytes.push(ACONST_NULL);
    entry.frame.operands.push(Type::object("java/lang/Class"));
    let answer = entry.put_aside()?.pop()?;
    entry.guard(pool, Hook { keeps: Some(answer.clone()), ..jvm.hook("ownClass", object(1)) })?;
    entry.bytes.extend(snippet::load(&answer)?);
    let other = entry.jump(IFNULL);
    if is_synchronized {
        entry.guard(pool, jvm.hook("leaving", object(0)))?;
    }
    entry.bytes.extend(snippet::load(&answer)?.into_iter().chain([ARETURN]));
    entry.land(&[other], before)
}

/// These methods of `Object` are final, so their names tell them, whatever class the call names.
fn edit_calls(class: &mut Class, code: &Code, edits: &mut Edits, jvm: Dialect) -> Option<()> {
    for call in edits.live().into_iter().filter(|instruction| instruction.opcode() != INVOKESTATIC) {
        let Some(callee) = call.called().and_then(|index| class.pool.callee(index)) else { continue };
        let name = match (callee.name, callee.descriptor) {
            (b"wait", b"()V" | b"(J)V" | b"(JI)V") => {
                edit_wait(
                    class,
                    code,
                    &call,
                    Type::of_method(callee.descriptor).0.len(),
                    edits.instead(call.at)?,
                    jvm,
                )?;
                continue;
            }
            (b"notify", b"()V") => "notified",
            (b"notifyAll", b"()V") => "notifiedAll",
            _ => continue,
        };
        // The copy of the lock takes the place of the original.
        let snippet = edits.instead(call.at)?;
        snippet.bytes.extend([&[DUP], call.bytes].concat());
        let operands = snippet.put_aside()?;
        let ((lock, _), others) = operands.split_first()?;
        snippet.guard(&mut class.pool, jvm.hook(name, object(*lock)))?;
        snippet.take_up(others)?;
    }
    Some(())
}

fn edit_wait(
    class: &mut Class,
    code: &Code,
    call: &Instruction,
    parameters: usize,
    snippet: &mut Snippet,
    jvm: Dialect,
) -> Option<()> {
    let operands = snippet.put_aside()?;
    let (own, others) = operands.split_at_checked(parameters + 1)?;
    let of_lock = |name| jvm.hook(name, object(own[parameters].0));
    snippet.guard(&mut class.pool, of_lock("sleeping"))?;
    snippet.take_up(own)?;
    let start = snippet.bytes.len();
    snippet.bytes.extend(call.bytes);
    snippet.frame.execute(call, class, code)?;
    let (covered, woken, returned) = (start..snippet.bytes.len(), snippet.frame.clone(), snippet.jump(GOTO));
    snippet.catch(covered, 0);
    snippet.hook(&mut class.pool, |_, _| Some(of_lock("awake")))?;
    snippet.bytes.push(ATHROW);
    snippet.land(&[returned], woken)?;
    snippet.guard(&mut class.pool, of_lock("awake"))?;
    snippet.take_up(others)
}

/// Each `monitorenter` and `monitorexit`, after the offset of the instruction before it, and before the variable that
/// has its object. `None` if any takes its object from elsewhere, which the usual compilers never do.
fn find_blocks<'a>(code: &Code, edits: &Edits<'a>) -> Option<Vec<(usize, Instruction<'a>, u16)>> {
    let (live, mut targets) = (edits.live(), Vec::from_iter(code.instructions.iter().flat_map(Instruction::targets)));
    targets.sort_unstable();
    let find = |index: usize| {
        let [ref earlier @ .., last, own] = live[..=index] else { return None };
        let variable = match last.variable()? {
            (ALOAD, variable) => variable,
            (ASTORE, variable) if own.opcode() == MONITORENTER && earlier.last()?.opcode() == DUP => variable,
            _ => return None,
        };
        targets.binary_search(&own.at).is_err().then_some((last.at, own, variable))
    };
    (0..live.len()).filter(|&index| matches!(live[index].opcode(), MONITORENTER | MONITOREXIT)).map(find).collect()
}
