//! Gives the classes of pools their hooks.

use evtrace_classfile::lending::{self, Host};
use evtrace_classfile::weave::Dialect;

use crate::tracer;

/// Whether a class is that of a pool that is known or named.
pub(crate) fn is_pool(class: &[u8]) -> bool {
    tracer::manager().is_some_and(|manager| !manager.methods_of_pool(class).is_empty()) || lending::is_known(class)
}

/// The class file with the hooks of a pool, if it is one's. `is_in_use` says that the program may have run its code.
pub(crate) fn weave(name: &[u8], bytes: &[u8], jvm: Dialect, is_in_use: bool) -> Option<Vec<u8>> {
    // A class loader need not say what it defines.
    let name = if name.is_empty() { evtrace_classfile::name_of(bytes)? } else { name };
    let manager = tracer::manager().filter(|_| is_pool(name))?;
    if is_in_use {
        manager.pool_comes_late();
    }
    let woven = lending::weave(bytes, &manager.methods_of_pool(name), Host::Agent(jvm));
    woven.inspect_err(|refusal| manager.warn_of_pool(name, &refusal.to_string())).ok()?
}
