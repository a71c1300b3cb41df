//! What is particular to pools: their samples, the making of new items, and which frames are not the borrower's.

use evtrace_format::{Catalog, Frame, Method, Nanos};

use crate::Owner;
use crate::frames::{self, is_of_jdk};

/// Parts of the names of their classes. A relocated copy keeps these.
const LIBRARIES: [&str; 12] = [
    "zaxxer.hikari.",
    ".pool2.",
    ".dbcp2.",
    "redis.clients.",
    "apache.http.",
    "apache.hc.",
    "org.springframework.",
    "org.hibernate.",
    "org.apache.ibatis.",
    "org.mybatis.",
    "org.jooq.",
    "org.jdbi.",
];

/// A pool's own helpers have no more frames than this.
const MOST_HELPERS: usize = 12;

/// How many waits or holds one stands for that takes up `time`. `length` is zero unless it was sampled.
#[inline]
pub(crate) fn stands_for(time: Nanos, length: Nanos) -> u64 {
    (time.0 + length.0 / 2).checked_div(length.0).unwrap_or(1).max(1)
}

/// Whether an owner stands for the making of a new item.
pub(crate) fn is_creation(catalog: &Catalog, owner: Owner) -> bool {
    matches!(frames::all(catalog, owner.ids().1), [only] if catalog.method(only.method).is_some_and(Method::is_creating))
}

/// How many of the innermost frames of a wait or a release are not the borrower's. `class` is the pool's.
pub(crate) fn inner_frames(catalog: &Catalog, frames: &[Frame], class: &str) -> usize {
    count_inner(frames.iter().map_while(|frame| catalog.method(frame.method)), class)
}

fn count_inner<'a>(methods: impl Iterator<Item = &'a Method> + Clone, class: &str) -> usize {
    let is_foreign =
        |method: &&Method| is_of_jdk(&method.class) || LIBRARIES.iter().any(|library| method.class.contains(library));
    let first = methods.clone().take_while(is_foreign).count();
    let is_library = methods.clone().take(first).any(|method| !is_of_jdk(&method.class));
    if is_library && LIBRARIES.iter().any(|library| class.contains(library)) {
        return first;
    }
    // Its class may have the borrower's code too, so only the method that takes or gives is passed, in all its forms.
    let mut later = methods.clone().enumerate().skip(first).take(MOST_HELPERS);
    let own = later.clone().find(|(_, method)| method.class == class);
    let Some((depth, own)) = own.or_else(|| later.next().filter(|_| !is_library)) else { return first };
    let is_same = |method: &&Method| method.class == own.class && method.name == own.name;
    depth + methods.skip(depth).take_while(is_same).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first frame of the borrower's.
    fn borrower<'a>(class: &str, stack: &[&'a str]) -> &'a str {
        let method = |frame: &&str| {
            let (class, name) = frame.rsplit_once('.').unwrap();
            Method { class: class.into(), name: name.into(), file: String::new() }
        };
        stack[count_inner(Vec::from_iter(stack.iter().map(method)).iter(), class)]
    }

    #[test]
    fn a_library_is_passed_with_the_frameworks_around_it() {
        let stack = [
            "java.util.concurrent.SynchronousQueue.poll",
            "com.zaxxer.hikari.pool.HikariPool.getConnection",
            "org.springframework.jdbc.core.JdbcTemplate.query",
            "jdk.proxy2.$Proxy7.find",
            "p.Shop.checkout",
        ];
        assert_eq!(borrower("com.zaxxer.hikari.pool.HikariPool", &stack), "p.Shop.checkout");
        let stack = ["org.apache.commons.pool2.impl.GenericObjectPool.returnObject", "p.Shop.checkout", "p.Main.main"];
        assert_eq!(borrower("p.SubclassOfThat", &stack), "p.Shop.checkout");
    }

    #[test]
    fn a_named_pool_is_passed_with_its_helpers_but_not_its_other_methods() {
        let stack = ["java.lang.Object.wait", "p.Queue.get", "p.Shop.take", "p.Shop.take", "p.Shop.checkout"];
        assert_eq!(borrower("p.Shop", &stack), "p.Shop.checkout");
        assert_eq!(borrower("p.Subclass", &["p.Base.give", "p.Shop.checkout"]), "p.Shop.checkout");
    }
}
