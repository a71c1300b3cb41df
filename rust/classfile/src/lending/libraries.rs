//! The pools that are known without a setting. A class goes by the end of its name, so relocated copies count too.

use super::Part::{self, Create, CreateIn, EndCreating, Give, RunningLow, Take, TakeOfOuter, TakeUpTo};

/// The start of a method's name and descriptor, and what that method is to the pool.
pub(super) type Rule = (&'static str, Part);

/// The hook for what a borrower gives back.
const RETURNING: &str = "poolReturning";

/// The hook for what a pool throws away, which need not have been out.
const DISCARDING: &str = "poolDiscarding";

const HIKARI: &[Rule] = &[
    // The borrower gets a new proxy each time, and it is the entry behind that which comes back.
    ("getConnection(J)", TakeUpTo("createProxyConnection")),
    ("recycle(", Give(RETURNING, 0)),
    ("closeConnection(", Give(DISCARDING, 0)),
    // After a failure, the pool is at it until it has succeeded or given up.
    ("createPoolEntry(", Create),
    ("checkFailFast(", EndCreating),
];

const fn commons(item: usize) -> [Rule; 4] {
    [
        ("borrowObject(", Take),
        ("returnObject(", Give(RETURNING, item)),
        ("invalidateObject(", Give(DISCARDING, item)),
        ("create(", CreateIn("makeObject")),
    ]
}

const HTTP_CLIENT_5: &str = "/client5/http/impl/io/PoolingHttpClientConnectionManager";

const CLASSES: [(&str, &[Rule]); 7] = [
    ("/hikari/pool/HikariPool", HIKARI),
    ("/hikari/pool/HikariPool$PoolEntryCreator", &[("call(", EndCreating)]),
    ("/hikari/util/ConcurrentBag", &[("borrow(", RunningLow("addBagItem(I)V", "pool/HikariPool"))]),
    ("/pool2/impl/GenericObjectPool", &commons(0)),
    ("/pool2/impl/GenericKeyedObjectPool", &commons(1)),
    (
        "/http/impl/conn/PoolingHttpClientConnectionManager",
        &[("leaseConnection(", Take), ("releaseConnection(", Give(RETURNING, 0))],
    ),
    (HTTP_CLIENT_5, &[("release(", Give(RETURNING, 0))]),
];

/// The rules for a class, and whether each must apply.
pub(super) fn rules(class: &[u8]) -> Option<(&'static [Rule], bool)> {
    if let Some(&(_, rules)) = CLASSES.iter().find(|(end, _)| class.ends_with(end.as_bytes())) {
        return Some((rules, true));
    }
    // The borrower waits in an anonymous `LeaseRequest`, whose number differs between releases.
    let (outer, number) = class.split_at(class.iter().rposition(|&letter| letter == b'$')?);
    let is_anonymous = number[1..].iter().all(u8::is_ascii_digit);
    (is_anonymous && outer.ends_with(HTTP_CLIENT_5.as_bytes())).then_some((&[("get(", TakeOfOuter)], false))
}

/// Whether a class is of a library that has such a pool, or is built on one.
pub(crate) fn is_of_library(class: &[u8]) -> bool {
    const PACKAGES: [&[u8]; 6] =
        [b"zaxxer/hikari/", b"/pool2/", b"/dbcp2/", b"redis/clients/", b"apache/http/", b"apache/hc/"];
    PACKAGES.iter().any(|package| class.windows(package.len()).any(|part| part == *package))
}
