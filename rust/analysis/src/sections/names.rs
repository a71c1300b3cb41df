//! What the names of methods tell: by the rules of compilers, and by the habits of programmers.

use evtrace_format::Method;

use crate::frames::is_of_jdk;

/// Turns `p.Outer$Inner` into `p.Outer`.
pub fn outermost_class(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}

/// The method in whose source a lambda stands, as javac, scalac and kotlinc name the lambda's body.
fn enclosing_method(name: &str) -> Option<&str> {
    let within = name.strip_prefix("lambda$").or_else(|| Some(name.split_once("$anonfun$")?.1));
    let within = within.or_else(|| Some(name.split_once("$lambda")?.0))?;
    Some(match within.split('$').next()? {
        "new" | "_init_" => "<init>",
        "static" => "<clinit>",
        other => other,
    })
}

fn is_anonymous(class: &str) -> bool {
    let last = class.rsplit_once('$').map_or("", |(_, last)| last);
    last.starts_with(|first: char| first.is_ascii_digit()) || last.starts_with('_') && last.contains("_closure")
}

/// Whether a method is the body of a lambda, or stands in for one.
pub fn is_lambda(method: &Method) -> bool {
    enclosing_method(&method.name).is_some() || is_anonymous(&method.class)
}

/// Whether a method belongs to a language's way of calling a function object.
pub fn is_adapter(method: &Method) -> bool {
    ["scala.Function", "scala.runtime.", "kotlin.jvm.", "java.util.concurrent.Executors$RunnableAdapter"]
        .iter()
        .any(|prefix| method.class.starts_with(prefix))
}

/// A method, and the line at which it is.
pub type Call<'a> = (&'a Method, u32);

/// Which of the `callers`, innermost first, passed `callee` in. It is the first itself, or none, for a plain call, and
/// for one of a listener or factory that was given at another time.
pub fn origin_among((callee, line): Call, callers: &[Call]) -> Option<usize> {
    let class = outermost_class(&callee.class);
    let is_kin = |caller: &Method| outermost_class(&caller.class) == class;
    // What is written as a call's argument cannot stand above that call.
    let may_be_argument = |at: u32| at <= line || line == 0;
    if let Some(home) = enclosing_method(&callee.name) {
        let is_home = |name: &str, at| name == home || enclosing_method(name) == Some(home) && may_be_argument(at);
        return callers.iter().position(|&(caller, at)| is_kin(caller) && is_home(&caller.name, at));
    }
    let ((first, _), later) = callers.split_first()?;
    if is_anonymous(&callee.class) && callee.class != first.class {
        let index = later.iter().position(|(caller, _)| is_kin(caller))?;
        return may_be_argument(later[index].1).then_some(index + 1);
    }
    // A method reference leads straight back into the class that called the wrapper's. So does many a plain call,
    // but not one from the JDK or from a class that is about locks.
    let outside = callers.iter().position(|(it, _)| outermost_class(&it.class) != outermost_class(&first.class))?;
    let is_general = is_of_jdk(&first.class) || first.class.contains("Lock");
    (is_general && is_kin(callers[outside].0) && !is_of_jdk(class)).then_some(outside)
}

/// The words of a name such as `inWriteLock` or `unlock_all`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    for character in name.split('$').next().unwrap_or(name).chars() {
        if character.is_uppercase() || character == '_' {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|word| word.extend(character.to_lowercase().filter(|&it| it != '_')));
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether a name is like `withLock`, `inReadLock` or `runLocked`.
pub fn runs_under_lock(name: &str) -> bool {
    let words = words(name);
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["with" | "in" | "under", .., "lock" | "locks" | "monitor" | "mutex" | "permit"] => true,
        ["run" | "do" | "call" | "execute" | "supply", "with" | "in" | "under", .., "lock"] => true,
        ["run" | "do" | "call" | "execute" | "supply", "locked" | "synchronized" | "exclusively"] => true,
        _ => name == "locked",
    }
}

/// Whether a name is like `lock`, `releaseWriteLock` or `close`.
pub fn locks_or_unlocks(name: &str) -> bool {
    const VERBS: [&str; 7] = ["lock", "unlock", "acquire", "release", "enter", "leave", "exit"];
    let words = words(name);
    let is_verb = |word: Option<&String>| word.is_some_and(|word| VERBS.contains(&word.as_str()));
    let is_of_locks =
        words.iter().any(|word| ["lock", "unlock", "locks", "permit", "permits"].contains(&word.as_str()));
    let is_under_lock = words.iter().any(|word| ["with", "under", "holding", "in"].contains(&word.as_str()));
    is_of_locks && !is_under_lock || words.len() == 1 && (is_verb(words.first()) || name == "close")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn habits_tell_wrappers_from_critical_sections() {
        assert!(
            ["withLock", "inWriteLock", "doInLock", "runLocked", "with_state_lock"].map(runs_under_lock) == [true; 5]
        );
        assert!(["flushUnderLock", "withdraw", "lockedUpdate", "inBlock"].map(runs_under_lock) == [false; 4]);
        assert!(["writeUnlock", "leave", "close", "unlockAndCheck", "tryLock"].map(locks_or_unlocks) == [true; 5]);
        assert!(["releaseBuffers", "closeFile", "block", "flushUnderLock"].map(locks_or_unlocks) == [false; 4]);
    }

    #[test]
    fn a_lambda_knows_its_method_in_each_language() {
        let names = ["lambda$put$3", "$anonfun$put$1$adapted", "put$lambda$0", "put$lambda-0", "lambda$new$0", "put"];
        assert_eq!(
            names.map(enclosing_method),
            [Some("put"), Some("put"), Some("put"), Some("put"), Some("<init>"), None]
        );
    }
}
