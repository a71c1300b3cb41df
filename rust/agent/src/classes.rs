//! Defines the agent's own classes.

use std::ffi::CStr;

use crate::jvm::{Jni, Ref};

const EMBEDDED: &[(&CStr, &[u8])] = include!(concat!(env!("OUT_DIR"), "/classes.rs"));

/// Defines the embedded classes whose names start with `package`, and returns one of them, uninitialised.
pub(crate) fn define<'a>(jni: Jni<'a>, package: &str, wanted: &CStr) -> Option<Ref<'a>> {
    let mut classes: Vec<_> =
        EMBEDDED.iter().filter(|(name, _)| name.to_bytes().starts_with(package.as_bytes())).collect();
    // A class fails until its interfaces have been defined. Most are nested in theirs.
    classes.sort_by_key(|(name, _)| name.count_bytes());
    let mut found = None;
    while !classes.is_empty() {
        let before = classes.len();
        classes.retain(|&&(name, bytes)| match name == wanted {
            true => jni.define_class(bytes).inspect(|&class| found = Some(class)).is_none(),
            false => jni.in_frame(0, |jni| jni.define_class(bytes).is_none()).unwrap_or(true),
        });
        (classes.len() < before).then_some(())?;
    }
    found
}
