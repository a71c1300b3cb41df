//! Weaves the hooks of `PoolHooks` into the class of a pool that lends things out, such as connections.
//!
//! As with monitors, each hook drops every exception. This is a pass of its own, which may follow that of
//! [`weave`](crate::weave::weave).

mod libraries;
#[cfg(test)]
mod tests;

use std::fmt;

pub(crate) use libraries::is_of_library;

use crate::class::{Class, Method, STATIC};
use crate::code::Code;
use crate::edits::Edits;
use crate::frames::{self, Type};
use crate::instruction::{self, ACONST_NULL, GETFIELD, I2L, IFEQ, IFNULL, INSTANCEOF, Instruction, LDC_W};
use crate::monitors::{self, Dialect};
use crate::pool::{Callee, Pool};
use crate::rules::starts;
use crate::snippet::{self, Hook, Snippet, Variable, object};

/// The class that has the hooks in a patched JDK.
const IN_JDK: &str = "jdk/internal/vm/PoolHooks";

/// The hook at the start of each method that takes from a pool, or the start of its name.
pub(crate) const TAKING: &str = "poolTaking";
/// The hook at its successful end.
pub(crate) const TAKEN: &str = "poolTaken";
/// The hook at the start of a named pool's method that takes something back.
pub(crate) const GIVING: &str = "poolGiving";

/// A class that has been woven calls one of these at least.
const WOVEN: [&str; 4] = [TAKING, "poolReturning", "poolCreated", "poolRunningLow"];

/// The calls with which a pool may wait for a while, and of which a JVM does not always tell.
const STALLS: [(&[u8], &str); 4] = [
    (b"java/lang/Thread", "sleep("),
    (b"java/lang/Thread", "yield("),
    (b"java/util/concurrent/TimeUnit", "sleep("),
    (b"java/util/concurrent/locks/LockSupport", "park"),
];

/// Code that loads an argument, and its descriptor.
type Argument = (Vec<u8>, &'static str);

/// Whose hooks are called.
#[derive(Clone, Copy)]
pub enum Host {
    /// A patched JDK's.
    Jdk,
    /// The agent's, on such a JVM.
    Agent(Dialect),
}

/// What a method is to a pool.
#[derive(Clone, Copy)]
enum Part {
    /// It lends out its result.
    Take,
    /// The same, in an inner class of the pool.
    TakeOfOuter,
    /// It lends out the object on which it calls this method, and cannot wait before [`Self::RunningLow`].
    TakeUpTo(&'static str),
    /// Within such a take, it calls this method of the pool before it waits. It may serve others too, so the pool's
    /// class follows, from the package above its own.
    RunningLow(&'static str, &'static str),
    /// It takes back the parameter with this index, if it has one, and tells this hook.
    Give(&'static str, usize),
    /// It makes a new one, or returns null if it is to be called again.
    Create,
    /// It makes a new one by calling this method.
    CreateIn(&'static str),
    /// Once it ends, its thread makes nothing.
    EndCreating,
    /// It may have [`STALLS`].
    Other,
}

/// Why a pool's class was left as it is.
#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It has no code for a method of this name, or that is not as expected.
    Method(String),
    /// It cannot be read, or would grow too large.
    Class,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Method(name) => write!(f, "it has no method {name:?} of its own that can be given hooks"),
            Self::Class => f.write_str("its class file cannot be given hooks"),
        }
    }
}

/// Whether a class is part of a pool that needs no setting.
pub fn is_known(class: &[u8]) -> bool {
    libraries::rules(class).is_some()
}

/// Whether a class has the hooks.
pub(crate) fn is_hooks(class: &[u8]) -> bool {
    class == IN_JDK.as_bytes() || class == monitors::HOOKS.as_bytes()
}

/// The class file with its hooks, if it needs any. `named` are the names of its methods that take and that give back,
/// in pairs. They count only for a class that is not [known](is_known).
pub fn weave(bytes: &[u8], named: &[(String, String)], host: Host) -> Result<Option<Vec<u8>>, Refusal> {
    let mut class = Class::read(bytes).ok_or(Refusal::Class)?;
    // Another agent may redefine a class from bytes that were woven before.
    let has = |test: &dyn Fn(&[u8]) -> bool| class.pool.texts().any(test);
    if has(&is_hooks) && has(&|text| WOVEN.map(str::as_bytes).contains(&text)) {
        return Ok(None);
    }
    let parts = match libraries::rules(class.name) {
        Some((rules, are_required)) => known_parts(&class, rules, are_required)?,
        None => named_parts(&class, named)?,
    };
    let mut changes = Vec::new();
    for (method, part) in parts {
        match (weave_method(&mut class, &method, part, host), part) {
            (Some(Some(code)), _) => changes.push(class.with_code(&method, &code)),
            (_, Part::Other) => {}
            _ => return Err(Refusal::Method(String::from_utf8_lossy(method.name).into())),
        }
    }
    if changes.is_empty() { Ok(None) } else { class.replace(changes).map(Some).ok_or(Refusal::Class) }
}

/// Whether a method leaves its work to another of its name, which has the hooks.
fn delegates(class: &Class, method: &Method) -> bool {
    let is_twin = |to: Callee| to.class == class.name && to.name == method.name && to.descriptor != method.descriptor;
    Code::read(method, class)
        .is_some_and(|code| code.instructions.iter().filter_map(|it| class.pool.callee(it.called()?)).any(is_twin))
}

fn known_parts<'a>(
    class: &Class<'a>,
    rules: &[libraries::Rule],
    are_required: bool,
) -> Result<Vec<(Method<'a>, Part)>, Refusal> {
    let covers = |start: &str, method: &Method| starts(method.name, method.descriptor, start);
    let lacking = rules.iter().find(|(start, _)| are_required && !class.methods.iter().any(|it| covers(start, it)));
    if let Some((start, _)) = lacking {
        return Err(Refusal::Method(start.split('(').next().unwrap_or(start).into()));
    }
    let with_part = |method: &Method<'a>| Some((*method, rules.iter().find(|(start, _)| covers(start, method))?.1));
    Ok(class.methods.iter().filter_map(with_part).filter(|(method, _)| !delegates(class, method)).collect())
}

fn named_parts<'a>(class: &Class<'a>, named: &[(String, String)]) -> Result<Vec<(Method<'a>, Part)>, Refusal> {
    let mut names = named.iter().flat_map(|(take, give)| [take, give]);
    if let Some(name) = names.find(|name| class.methods.iter().all(|method| method.name != name.as_bytes())) {
        return Err(Refusal::Method(name.clone()));
    }
    let is_take = |method: &&Method| named.iter().any(|(take, _)| method.name == take.as_bytes());
    let lent = Vec::from_iter(class.methods.iter().filter(is_take).filter_map(|it| Type::of_method(it.descriptor).1));
    let part = |method: &Method| {
        if is_take(&method) {
            // Even if it delegates, since it may wait between its attempts.
            return Part::Take;
        }
        if named.iter().all(|(_, give)| method.name != give.as_bytes()) || delegates(class, method) {
            return Part::Other;
        }
        let parameters = Type::of_method(method.descriptor).0;
        let is_object = |kind: &Type| matches!(kind, Type::Object(_));
        let item = parameters.iter().rposition(|it| is_object(it) && lent.contains(it));
        let item = item.or_else(|| parameters.iter().position(is_object));
        Part::Give(GIVING, item.unwrap_or(0))
    };
    let methods = class.methods.iter().filter(|method| !named.is_empty() && !method.name.starts_with(b"<"));
    Ok(methods.map(|method| (*method, part(method))).collect())
}

impl Host {
    fn hook(self, name: &'static str, arguments: Vec<Argument>) -> Hook<'static> {
        let (class, stops) = match self {
            Self::Jdk => (IN_JDK, false),
            Self::Agent(jvm) => (monitors::HOOKS, jvm.stops),
        };
        Hook { class, name, arguments, shows: stops.then_some("dropped"), ..Hook::default() }
    }

    fn call(self, snippet: &mut Snippet, pool: &mut Pool, name: &'static str, arguments: Vec<Argument>) -> Option<()> {
        snippet.hook(pool, |_, _| Some(self.hook(name, arguments)))
    }
}

/// What is lent, as a hook takes it: an object, a number, or null if there is nothing to tell it by.
fn item(variable: Option<&Variable>) -> Option<Argument> {
    Some(match variable {
        Some(&(variable, Type::Object(_) | Type::NULL)) => object(variable),
        Some(number @ (_, Type::INT)) => ([snippet::load(number)?, vec![I2L]].concat(), "J"),
        Some(number @ (_, Type::LONG)) => (snippet::load(number)?, "J"),
        _ => (vec![ACONST_NULL], object(0).1),
    })
}

/// The method's new code, if it needs any.
fn weave_method(class: &mut Class, method: &Method, part: Part, host: Host) -> Option<Option<Vec<u8>>> {
    let code = Code::read(method, class)?;
    let is_take = matches!(part, Part::Take | Part::TakeOfOuter | Part::TakeUpTo(_));
    let mut edits = Edits::new(class, &code, is_take.then_some(Type::INT))?;
    let live = edits.live();
    let returns = Vec::from_iter(live.iter().copied().filter(Instruction::is_return));
    let calls = Vec::from_iter(live.iter().filter_map(|it| Some((*it, class.pool.callee(it.called()?)?))));
    let calls_of = |name: &str| {
        let found = Vec::from_iter(calls.iter().copied().filter(|(_, callee)| callee.name == name.as_bytes()));
        Some(found).filter(|found| !found.is_empty())
    };
    let (this, pool) = (lender(class, method, part)?, &mut class.pool);

    match part {
        Part::Take | Part::TakeOfOuter | Part::TakeUpTo(_) => {
            let kept = edits.kept.clone()?;
            let take = (snippet::load(&kept)?, "I");
            let name = if let Part::TakeUpTo(_) = part { "poolTakingLazily" } else { TAKING };
            edits.entry().hook(pool, |_, _| Some(Hook { keeps: Some(kept), ..host.hook(name, vec![this]) }))?;
            let ends: Vec<_> = match part {
                Part::TakeUpTo(name) => {
                    calls_of(name)?.iter().map(|(it, to)| (it.at, Type::of_method(to.descriptor).0.len())).collect()
                }
                _ => returns.iter().map(|it| (it.at, 0)).collect(),
            };
            for (at, depth) in ends {
                edits.before(at)?.hook(pool, |operands, _| {
                    let lent = match (part, method.descriptor) {
                        (Part::Take, [.., b')', b'V' | b'F' | b'D']) => (vec![instruction::ICONST_1], "Z"),
                        (Part::Take, [.., b')', b'Z']) => (snippet::load(operands.first()?)?, "Z"),
                        _ => item(operands.get(depth))?,
                    };
                    Some(host.hook(TAKEN, vec![take.clone(), lent]))
                })?;
            }
            host.call(edits.on_throw(), pool, "poolThrown", vec![take])?;
        }
        Part::RunningLow(start, lender) => {
            let parent = class.name.rsplitn(3, |&letter| letter == b'/').last()?;
            let lender = pool.add_class(&[parent, b"/", lender.as_bytes()].concat())?;
            for (call, to) in calls.iter().filter(|(_, to)| starts(to.name, to.descriptor, start)) {
                edits.before(call.at)?.hook(pool, |operands, _| {
                    let receiver = item(operands.get(Type::of_method(to.descriptor).0.len()))?;
                    let is_pool = [receiver.0.clone(), instruction::with_constant(INSTANCEOF, lender)].concat();
                    Some(Hook { tests: vec![(is_pool, IFEQ)], ..host.hook("poolRunningLow", vec![receiver]) })
                })?;
            }
        }
        Part::Give(name, index) => {
            let parameter = frames::values(&code.entry.variables).nth(index + usize::from(!method.is(STATIC)));
            let parameter = parameter.map(|(at, kind)| (at as u16, kind.clone()));
            host.call(edits.entry(), pool, name, vec![this, item(parameter.as_ref())?])?;
        }
        Part::Create => {
            host.call(edits.entry(), pool, "poolCreating", vec![this])?;
            for each in &returns {
                edits.before(each.at)?.hook(pool, |operands, _| {
                    let tests = vec![(snippet::load(operands.first()?)?, IFNULL)];
                    Some(Hook { tests, ..host.hook("poolCreated", vec![]) })
                })?;
            }
        }
        Part::CreateIn(name) => {
            code.receiver.as_ref()?;
            for (call, _) in calls_of(name)? {
                host.call(edits.before(call.at)?, &mut class.pool, "poolCreating", vec![this.clone()])?;
                host.call(edits.after(&call, class)?, &mut class.pool, "poolCreated", vec![])?;
            }
            host.call(edits.on_throw(), &mut class.pool, "poolCreated", vec![])?;
        }
        Part::EndCreating => {
            returns.iter().try_for_each(|it| host.call(edits.before(it.at)?, pool, "poolCreated", vec![]))?;
            host.call(edits.on_throw(), pool, "poolCreated", vec![])?;
        }
        Part::Other => {}
    }
    if matches!(part, Part::Take | Part::Other) {
        let is_stall = |to: &Callee| STALLS.iter().any(|it| to.class == it.0 && starts(to.name, to.descriptor, it.1));
        for (call, _) in calls.iter().filter(|(_, callee)| is_stall(callee)) {
            host.call(edits.before(call.at)?, &mut class.pool, "poolStalling", vec![])?;
        }
    }
    if edits.is_empty() { Some(None) } else { edits.apply(&mut class.pool, class.version).map(Some) }
}

/// The pool's object, at the start of a method. For static methods, their class stands in.
fn lender(class: &mut Class, method: &Method, part: Part) -> Option<Argument> {
    let (this, descriptor) = object(0);
    if let Part::TakeOfOuter = part {
        let own = str::from_utf8(class.name).ok()?;
        let field = class.pool.add_field(own, "this$0", &format!("L{};", own.rsplit_once('$')?.0))?;
        return Some(([this, instruction::with_constant(GETFIELD, field)].concat(), descriptor));
    }
    if !method.is(STATIC) {
        return Some((this, descriptor));
    }
    (class.version >= monitors::CLASS_CONSTANTS).then(|| (instruction::with_constant(LDC_W, class.index), descriptor))
}
