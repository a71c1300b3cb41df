//! A gzipped profile for pprof.

mod messages;

use std::io::Write;

use evtrace_analysis::{self as analysis, Amounts, Aspect, Coverage, Error, Numbering, Row, Source, Traces};
use evtrace_format::Catalog;
use evtrace_text::{Name, count, printable, spell};
use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use messages::{Function, Label, Line, Location, Mapping, Sample, ValueType};
use prost::Message;

use crate::profile::Profile;
use crate::signed;

/// The one mapping. It tells pprof that there is no binary to look for.
const MAPPING: u64 = 1;

/// Writes a sample for each label of `stack`, which is an aspect of `source`.
pub fn write(traces: &Traces, source: Source, stack: Aspect, out: &mut dyn Write) -> Result<(), Error> {
    // What each of the amounts counts, and in which unit.
    let measures: &[_] = match source {
        Source::Alloc => &[("alloc_space", "bytes"), ("alloc_objects", "count"), ("inuse_space", "bytes")],
        Source::Methods | Source::Compiler => &[("time", "nanoseconds"), ("samples", "count")],
        Source::Locks | Source::Waits => &[("delay", "nanoseconds"), ("contentions", "count")],
    };
    let mut labels = vec![Aspect::Process, Aspect::ThreadGroup, Aspect::Class, Aspect::LockClass];
    labels.retain(|aspect| aspect.fits(source));
    let message = Builder::default().build(&Profile::read(traces, source, stack, &labels)?, measures);
    let mut gzip = GzEncoder::new(out, Compression::default());
    gzip.write_all(&message.encode_to_vec())?;
    gzip.finish()?;
    Ok(())
}

#[derive(Default)]
struct Builder {
    message: messages::Profile,
    strings: Numbering<String>,
    /// By name and file.
    functions: HashMap<(i64, i64), u64>,
    locations: HashMap<analysis::Label, u64>,
}

impl Builder {
    fn build(mut self, profile: &Profile, measures: &[(&str, &str)]) -> messages::Profile {
        // The format wants this one first.
        self.string("");
        let types = measures.iter();
        let sample_types: Vec<_> =
            types.map(|(name, unit)| ValueType { name: self.string(name), unit: self.string(unit) }).collect();
        let mut samples = Vec::new();
        for Row { key, sums: Amounts { amount, count, live } } in &profile.rows {
            let frames = key[0].label.frames(&profile.catalog).into_iter().rev();
            let locations = frames.map(|frame| self.location(frame, &profile.catalog)).collect();
            let label = |name: &Name| Label { key: self.string(name.aspect.name()), value: self.string(&name.text) };
            let values = [*amount, *count, *live].map(signed)[..measures.len()].into();
            samples.push(Sample { locations, values, labels: key[1..].iter().map(label).collect() });
        }
        messages::Profile {
            comments: caveats(&profile.coverage).map(|caveat| self.string(&caveat)).collect(),
            mappings: vec![Mapping { id: MAPPING, has_functions: true, has_filenames: true, has_line_numbers: true }],
            time_nanos: profile.coverage.start.unwrap_or(0),
            duration_nanos: signed(profile.coverage.duration.0),
            default_sample_type: sample_types[0].name,
            period_type: Some(sample_types[0]),
            sample_types,
            samples,
            strings: self.strings.into_iter().collect(),
            ..self.message
        }
    }

    fn string(&mut self, text: &str) -> i64 {
        self.strings.insert_full(text.into()).0 as i64
    }

    fn function(&mut self, name: &str, file: &str) -> u64 {
        let (name, file) = (self.string(name), self.string(file));
        let id = self.functions.len() as u64 + 1;
        *self.functions.entry((name, file)).or_insert_with(|| {
            self.message.functions.push(Function { id, name, file });
            id
        })
    }

    fn location(&mut self, call: analysis::Label, catalog: &Catalog) -> u64 {
        if let Some(&id) = self.locations.get(&call) {
            return id;
        }
        let line = match &call {
            analysis::Label::Line(frame) => {
                let name = spell(&analysis::Label::method(frame.method, catalog), catalog);
                let file = catalog.method(frame.method).map_or("", |method| &method.file);
                Line { function: self.function(&name, file), line: frame.line.into() }
            }
            placeholder => Line { function: self.function(&spell(placeholder, catalog), ""), line: 0 },
        };
        let id = self.locations.len() as u64 + 1;
        self.message.locations.push(Location { id, mapping: MAPPING, lines: vec![line] });
        self.locations.insert(call, id);
        id
    }
}

/// What the profile leaves out. pprof shows these above its tables.
fn caveats(coverage: &Coverage) -> impl Iterator<Item = String> {
    let dropped = coverage.dropped_events;
    let caveats = [
        coverage.filters.as_ref().map(|filters| format!("Filters: {}", printable(filters))),
        (dropped > 0).then(|| format!("The tracer dropped {}.", count(dropped, "event"))),
        coverage.truncated.then(|| "A trace is cut off or damaged.".into()),
    ];
    caveats.into_iter().flatten()
}
