//! Folded stacks: frames joined by `;`, a space, and a number.

use std::io::Write;

use evtrace_analysis::{Aspect, Error, Row, Source, Traces};
use evtrace_text::{printable, spell_frame};

use crate::profile::Profile;

/// Writes a line for each label of `stack`, which is an aspect of `source`.
pub fn write(traces: &Traces, source: Source, stack: Aspect, out: &mut dyn Write) -> Result<(), Error> {
    let leaves: &[Aspect] = if source == Source::Alloc { &[Aspect::Class] } else { &[] };
    let Profile { rows, catalog, .. } = Profile::read(traces, source, stack, leaves)?;
    for Row { key, sums } in rows {
        let frames = key.iter().flat_map(|name| name.label.frames(&catalog));
        let frames: Vec<_> = frames.map(|frame| escape(&spell_frame(&frame, &catalog))).collect();
        writeln!(out, "{} {}", frames.join(";"), sums.amount)?;
    }
    Ok(())
}

/// The format has no quoting, so its separators are spelled like the control characters.
fn escape(name: &str) -> String {
    printable(name).replace(';', r"\u{3b}").replace(' ', r"\u{20}")
}
