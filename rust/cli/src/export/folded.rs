//! Folded stacks: frames joined by `;`, a space, and a number.

use std::io::Write;

use evtrace_analysis::{Aspect, names};
use evtrace_format::Catalog;

use super::profile::{Call, Profile};
use crate::args::{Event, Input, Side};
use crate::failure::Failure;
use crate::text::printable;

pub fn export(input: &Input, event: Event, side: Side, out: &mut dyn Write) -> Result<(), Failure> {
    let leaves: &[Aspect] = if event == Event::Alloc { &[Aspect::Class] } else { &[] };
    let profile = Profile::read(input, event, side, leaves)?;
    for sample in &profile.samples {
        let calls = sample.calls.iter().map(|call| escape(&name(call, &profile.catalog)));
        let frames: Vec<_> = calls.chain(sample.labels.iter().map(|leaf| escape(leaf))).collect();
        writeln!(out, "{} {}", frames.join(";"), sample.values[0])?;
    }
    Ok(())
}

fn name(call: &Call, catalog: &Catalog) -> String {
    match call {
        Call::Frame(frame) => format!("{}:{}", names::method(catalog, *frame).unwrap_or_default(), frame.line),
        Call::Marker(marker) => marker.to_string(),
    }
}

/// The format has no quoting, so its separators are spelled like the control characters.
fn escape(name: &str) -> String {
    printable(name).replace(';', r"\u{3b}").replace(' ', r"\u{20}")
}
