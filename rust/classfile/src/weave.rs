//! Puts calls of the hooks into class files. It adds no field and no method, so it works on a class
//! that is loaded already, and a program's reflection and serial forms stay as they were.

#[cfg(test)]
mod tests;

use crate::class::{Class, Method, SYNCHRONIZED};
use crate::code::Code;
use crate::edits::Edits;
use crate::frames::Type;
use crate::instruction::{Instruction, MONITORENTER};
use crate::monitors;
pub use crate::monitors::Dialect;
use crate::pool::Callee;
use crate::rules::Rule;
use crate::synchronizers::{OPTIONAL_RULES, RULES, stays_inlined};

/// How the names of the hooks' own classes start.
pub const HOOKS: &[u8] = b"java/util/concurrent/locks/Evtrace";

/// In the first two the hooks would call themselves. In the others they would run while a virtual thread
/// is between carriers.
const LEFT_ALONE: [&[u8]; 4] = [HOOKS, b"java/lang/Object;", b"java/lang/VirtualThread", b"jdk/internal/vm/"];

/// The classes without which `java.util.concurrent` cannot be traced.
pub fn known_classes() -> Vec<&'static str> {
    let mut classes: Vec<_> = RULES.iter().flat_map(|rule| rule.classes).copied().collect();
    classes.sort_unstable();
    classes.dedup();
    classes
}

/// The name, if it is one of the [`known_classes`].
pub fn known_class(name: &[u8]) -> Option<&'static str> {
    RULES.iter().flat_map(|rule| rule.classes).copied().find(|known| known.as_bytes() == name)
}

/// Whether a class of this name may have hooks of synchronizers or parks.
pub fn has_rules(name: &[u8]) -> bool {
    RULES.iter().chain(OPTIONAL_RULES).any(|rule| rule.is_for(name))
}

/// Whether the bytes of a constant pool have the name of `wait` or `notify`.
pub fn may_call_monitors(pool: &[u8]) -> bool {
    monitors::CALLS.iter().any(|name| {
        let constant = [&[0, name.len() as u8], *name].concat();
        pool.windows(constant.len()).any(|window| window == constant)
    })
}

/// Whether a class of this name must never have hooks.
pub fn is_left_alone(class: &[u8]) -> bool {
    LEFT_ALONE.iter().any(|start| class.iter().chain(b";").take(start.len()).eq(*start))
}

/// The class file with its hooks, or `None` if it needs none, cannot be read, or is not as its rules expect.
pub fn weave(bytes: &[u8], jvm: Dialect) -> Option<Vec<u8>> {
    let mut class = Class::read(bytes).filter(|class| !is_left_alone(class.name))?;
    // Another agent may redefine a class from bytes that were woven before.
    if class.pool.texts().any(|text| text.starts_with(HOOKS)) {
        return None;
    }
    let calls_monitors = class.pool.texts().any(|text| monitors::CALLS.contains(&text));
    let mut rules: Vec<(&Rule, bool)> =
        RULES.iter().filter(|rule| rule.is_for(class.name)).map(|r| (r, false)).collect();
    let required = rules.len();
    rules.extend(OPTIONAL_RULES.iter().filter(|rule| rule.is_for(class.name)).map(|rule| (rule, true)));
    let mut changes = Vec::new();
    for method in class.methods.clone() {
        let has_rule = rules[..required].iter().any(|(rule, _)| rule.covers(&method));
        let is_hooked = |callee: Callee| {
            monitors::CALLS.contains(&callee.name) || rules[required..].iter().any(|(rule, _)| rule.is_at(callee))
        };
        let is_place = |instruction: &Instruction| {
            instruction.opcode() == MONITORENTER
                || instruction.called().and_then(|index| class.pool.callee(index)).is_some_and(is_hooked)
        };
        // Each test is far cheaper than the next.
        let may_have_place = calls_monitors || rules.len() > required || method.code.contains(&MONITORENTER);
        let has_place = || may_have_place && method.instructions().is_some_and(|all| all.iter().any(is_place));
        if has_rule || method.is(SYNCHRONIZED) || monitors::loads_classes(&method) || has_place() {
            match weave_method(&mut class, &method, &mut rules, jvm) {
                Some(None) => {}
                Some(Some(code)) => {
                    changes.extend((has_rule && stays_inlined(&method)).then(|| class.inlined(&method)).flatten());
                    changes.push(class.with_code(&method, &code));
                }
                None if has_rule => return None,
                // Its monitors' owners are sampled instead.
                None => {}
            }
        }
    }
    if changes.is_empty() || rules.iter().any(|&(_, applied)| !applied) { None } else { class.replace(changes) }
}

/// The method's new code, if it needs any. Notes beside each rule whether it was applied.
fn weave_method(
    class: &mut Class,
    method: &Method,
    rules: &mut [(&Rule, bool)],
    jvm: Dialect,
) -> Option<Option<Vec<u8>>> {
    let code = Code::read(method, class)?;
    let keeps = rules.iter().filter(|(rule, _)| rule.covers(method)).find_map(|(rule, _)| rule.keeps);
    let kept = keeps.and_then(|letter| Type::take(&mut &[letter][..])).or_else(|| monitors::kept(&code));
    let mut edits = Edits::new(class, &code, kept)?;
    for (rule, applied) in rules.iter_mut().filter(|(rule, _)| rule.covers(method)) {
        *applied |= rule.apply(class, method, &code, &mut edits)?;
    }
    monitors::edit(class, method, &code, &mut edits, jvm)?;
    if edits.is_empty() { Some(None) } else { edits.apply(&mut class.pool, class.version).map(Some) }
}
