//! Calls from a JVM that is about to load a class, which may be a pool's.

use evtrace_classfile::lending::{self, Host};
use evtrace_runtime::config::NamedPool;

use crate::ffi;
use crate::lifecycle::{guarded, manager};

/// Adds the pools that a recording names, or says why they cannot have hooks.
pub(crate) fn name(pools: &[NamedPool]) -> Result<(), String> {
    let (Some(manager), false) = (manager(), pools.is_empty()) else { return Ok(()) };
    let refusal = ffi::vm_refusal(ffi::Source::Pools);
    if !refusal.is_empty() {
        return Err(String::from_utf8_lossy(refusal).into());
    }
    if let Some(late) = manager.new_pools(pools).iter().find(|pool| ffi::vm_has_class(pool.class.as_bytes())) {
        return Err(format!("{} is loaded already; name it in -XX:EventTracingConfiguration", late.class));
    }
    manager.name_pools(pools);
    Ok(())
}

/// A class loader need not say what it defines.
fn name_or_own<'a>(name: &'a [u8], class_file: &'a [u8]) -> &'a [u8] {
    if name.is_empty() { evtrace_classfile::name_of(class_file).unwrap_or_default() } else { name }
}

pub(crate) fn is_pool(name: &[u8], class_file: &[u8]) -> bool {
    guarded(|manager| {
        let name = name_or_own(name, class_file);
        !manager.methods_of_pool(name).is_empty() || lending::is_known(name)
    })
}

pub(crate) fn weave_pool(name: &[u8], class_file: &[u8], room: &mut [u8]) -> usize {
    guarded(|manager| {
        let name = name_or_own(name, class_file);
        let woven = lending::weave(class_file, &manager.methods_of_pool(name), Host::Jdk);
        let woven = woven.inspect_err(|refusal| manager.warn_of_pool(name, &refusal.to_string())).ok()??;
        room.get_mut(..woven.len()).into_iter().for_each(|room| room.copy_from_slice(&woven));
        Some(woven.len())
    })
    .unwrap_or(0)
}

pub(crate) fn pool_unwoven(name: &[u8], class_file: &[u8], reason: &[u8]) {
    guarded(|manager| manager.warn_of_pool(name_or_own(name, class_file), &String::from_utf8_lossy(reason)));
}
