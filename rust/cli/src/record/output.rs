//! The name of the trace.

use std::fmt::Display;

use jiff::Zoned;

use crate::failure::Failure;

pub const DEFAULT: &str = "evtrace-%p.evt";

/// What a pattern stands for, with the codes of `file=`. They are filled in here, so that the name can be told.
pub fn name(pattern: &str, pid: u32) -> Result<String, Failure> {
    if ["-", ""].contains(&pattern) {
        return Err(Failure::Usage("-o needs the name of a file: a trace does not go to standard output".into()));
    }
    let (pid, time) = (pid.to_string(), Zoned::now().strftime("%Y-%m-%d_%H-%M-%S").to_string());
    Ok(Vec::from_iter(pattern.split("%%").map(|part| part.replace("%p", &pid).replace("%t", &time))).join("%"))
}

/// The setting for exactly this name. `None` if it has both kinds of quote.
pub fn setting(name: &str) -> Option<String> {
    let quote = ['"', '\''].into_iter().find(|&quote| !name.contains(quote))?;
    Some(format!("file={quote}{}{quote}", name.replace('%', "%%")))
}

/// How a refusal of this name begins.
pub fn failure(name: impl Display) -> String {
    format!("cannot write the trace to {name}")
}
