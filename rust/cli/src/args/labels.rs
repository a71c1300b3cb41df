//! The labels of runs, as arguments.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};
use evtrace_analysis::Aspect;

/// As a recording has it: in lower case, and with its `x-`.
pub fn label_key(given: &str) -> Result<String, &'static str> {
    let key = given.trim().to_lowercase();
    match key.strip_prefix("x-").unwrap_or(&key) {
        name if name.is_empty() || name.contains([',', '=']) => Err("give the key of a label, as x-threads"),
        name => Ok(format!("x-{name}")),
    }
}

pub fn label(given: &str) -> Result<(String, String), &'static str> {
    let (key, value) = given.split_once('=').ok_or("give a label and its value, as x-threads=8")?;
    Ok((label_key(key)?, value.trim().into()))
}

/// Takes the key of any label for an aspect, and leaves all else to another parser.
#[derive(Clone)]
pub struct OrLabel<P>(pub P);

impl<P: TypedValueParser<Value = Aspect>> TypedValueParser for OrLabel<P> {
    type Value = Aspect;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<Aspect, clap::Error> {
        match value.to_str().map(|given| given.trim().to_lowercase()).filter(|key| key.starts_with("x-")) {
            Some(key) => Ok(Aspect::RunLabel(key.leak())),
            None => self.0.parse_ref(command, arg, value),
        }
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.possible_values()?.chain([PossibleValue::new("x-KEY")])))
    }
}
