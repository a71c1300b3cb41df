//! What the code on a stack tells of pools.

use super::program::{Member, Program};
use super::{Place, kinds};
use crate::lending::{self, GIVING, TAKEN, TAKING};

/// What [`grip`](super::grip) takes for any pool, in the place of a lock's class.
pub const ANY_POOL: &[u8] = b"pool";

/// A pool's method that takes is among so many of a waiter's innermost frames.
const DEEPEST_TAKE: usize = 16;

/// What a call does to the loans of its thread.
pub(super) enum Dealing {
    Takes,
    Gives,
    MayGive,
}

/// `None` if the call's names do not tell.
pub(super) fn dealing(class: &[u8], callee: &Member) -> Option<Dealing> {
    let (name, is_jedis) = (str::from_utf8(&callee.name).ok()?, class.starts_with(b"redis/clients/"));
    Some(match name {
        TAKEN if lending::is_hooks(class) => Dealing::Takes,
        GIVING if lending::is_hooks(class) => Dealing::Gives,
        "getConnection" if class == b"javax/sql/DataSource" || class.ends_with(b"DataSource") => Dealing::Takes,
        "borrowObject" | "getResource" if lending::is_of_library(class) => Dealing::Takes,
        "returnObject" | "invalidateObject" if lending::is_of_library(class) => Dealing::Gives,
        "close" if class == b"java/sql/Connection" || is_jedis && class.ends_with(b"/Jedis") => Dealing::Gives,
        "close" => Dealing::MayGive,
        _ => return None,
    })
}

/// If a thread is taking from a pool, the number of the frame that has called the pool, or its library.
pub(super) fn borrower(program: &dyn Program, stack: &[Place]) -> Option<usize> {
    let class = |&(method, _): &Place| Some(program.class(program.method(method)?.class)?.name);
    let is_take = |place: &Place| {
        let is_hook = |callee: &Member| lending::is_hooks(&callee.class) && callee.name.starts_with(TAKING.as_bytes());
        class(place).is_some_and(|class| !kinds::is_standard(&class))
            && program.code(place.0).is_some_and(|code| code.members.iter().flatten().any(is_hook))
    };
    let take = stack.iter().take(DEEPEST_TAKE).position(is_take)?;
    let is_inside = |place: &Place| class(place).is_some_and(|class| lending::is_of_library(&class)) || is_take(place);
    Some(take + stack[take..].iter().position(|place| !is_inside(place))?)
}
