//! A gzipped profile for pprof.

mod messages;

use std::io::Write;

use evtrace_analysis::{self as analysis, Amounts, Aspect, Coverage, Error, Numbering, Row, Source, Traces};
use evtrace_text::{UNPOLLED_LOOPS, count, printable};
use flate2::Compression;
use flate2::write::GzEncoder;
use messages::{Function, Label, Line, Location, Mapping, Sample, ValueType};
use prost::Message;

use crate::profile::{Profile, describe};
use crate::signed;

/// The one mapping. It tells pprof that there is no binary to look for.
const MAPPING: u64 = 1;

/// Writes a sample for each label of `stack`, which is an aspect of `source`.
pub fn write(traces: &Traces, source: Source, stack: Aspect, out: &mut dyn Write) -> Result<(), Error> {
    // What each of the amounts counts, and in which unit.
    let measures: &[_] = match source {
        Source::Alloc => &[
            ("alloc_space", "bytes"),
            ("alloc_objects", "count"),
            ("inuse_space", "bytes"),
            ("survivor_space", "bytes"),
            ("recent_space", "bytes"),
        ],
        Source::Methods | Source::Compiler => &[("time", "nanoseconds"), ("samples", "count")],
        Source::Locks | Source::Waits => &[("delay", "nanoseconds"), ("contentions", "count")],
    };
    let mut labels = vec![Aspect::Process, Aspect::ThreadGroup, Aspect::Class, Aspect::LockClass];
    labels.retain(|aspect| aspect.fits(source));
    let message = build(&Profile::read(traces, source, stack, &labels)?, source, measures);
    let mut gzip = GzEncoder::new(out, Compression::default());
    gzip.write_all(&message.encode_to_vec())?;
    gzip.finish()?;
    Ok(())
}

fn build(
    Profile { rows, coverage, catalog }: &Profile,
    source: Source,
    measures: &[(&str, &str)],
) -> messages::Profile {
    // The format wants the empty string first, and counts locations and functions from one.
    let (mut strings, mut frames, mut functions) =
        (Numbering::from_iter([String::new()]), Numbering::default(), Numbering::default());
    let mut string = |text: &str| strings.insert_full(text.into()).0 as i64;
    let types: Vec<_> =
        measures.iter().map(|(name, unit)| ValueType { name: string(name), unit: string(unit) }).collect();
    let (mut samples, mut locations) = (Vec::new(), Vec::new());
    for Row { key, sums: Amounts { amount, count, uncollected: [live, survivor, recent] } } in rows {
        let location = |frame: analysis::Label| {
            let (id, is_new) = frames.insert_full(frame.clone());
            if is_new {
                let (name, file, line) = describe(&frame, catalog);
                let function = functions.insert_full((string(&name), string(file))).0 as u64 + 1;
                locations.push(Location { id: id as u64 + 1, mapping: MAPPING, lines: vec![Line { function, line }] });
            }
            id as u64 + 1
        };
        let locations = key[0].label.frames(catalog).into_iter().rev().map(location).collect();
        let labels = key[1..].iter().map(|name| Label { key: string(name.aspect.name()), value: string(&name.text) });
        let values = [*amount, *count, *live, *survivor, *recent].map(signed)[..measures.len()].into();
        samples.push(Sample { locations, values, labels: labels.collect() });
    }
    messages::Profile {
        comments: caveats(coverage, source).map(|caveat| string(&caveat)).collect(),
        mappings: vec![Mapping { id: MAPPING, has_functions: true, has_filenames: true, has_line_numbers: true }],
        time_nanos: coverage.start.unwrap_or(0),
        duration_nanos: signed(coverage.duration.0),
        default_sample_type: types[0].name,
        period_type: Some(types[0]),
        sample_types: types,
        samples,
        locations,
        functions: (1..).zip(functions).map(|(id, (name, file))| Function { id, name, file }).collect(),
        strings: strings.into_iter().collect(),
    }
}

/// What the profile leaves out. pprof shows these above its tables.
fn caveats(coverage: &Coverage, source: Source) -> impl Iterator<Item = String> {
    let dropped = coverage.dropped_events;
    let caveats = [
        coverage.filters.as_ref().map(|filters| format!("Filters: {}", printable(filters))),
        (dropped > 0).then(|| format!("The tracer dropped {}.", count(dropped, "event"))),
        coverage.truncated.then(|| "A trace is cut off or damaged.".into()),
        (coverage.unpolled_loops && source == Source::Methods).then(|| UNPOLLED_LOOPS.into()),
    ];
    caveats.into_iter().flatten()
}
