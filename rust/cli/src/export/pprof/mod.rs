//! A gzipped profile for pprof.

mod messages;

use std::io::Write;

use evtrace_analysis::{Aspect, names};
use evtrace_format::Catalog;
use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use messages::{Function, Label, Line, Location, Mapping, Sample, ValueType};
use prost::Message;

use super::profile::{Call, Profile};
use super::signed;
use crate::args::{Event, Input, Side};
use crate::failure::Failure;
use crate::text::{count, printable};
use crate::traces::Coverage;

/// The one mapping. It tells pprof that there is no binary to look for.
const MAPPING: u64 = 1;

pub fn export(input: &Input, event: Event, side: Side, out: &mut dyn Write) -> Result<(), Failure> {
    let labels: &[Aspect] = match event {
        Event::Alloc => &[Aspect::Process, Aspect::ThreadGroup, Aspect::Class],
        Event::Methods => &[Aspect::Process, Aspect::ThreadGroup],
        _ => &[Aspect::Process, Aspect::ThreadGroup, Aspect::LockClass],
    };
    let message = Builder::default().build(&Profile::read(input, event, side, labels)?, labels);
    let mut gzip = GzEncoder::new(out, Compression::default());
    gzip.write_all(&message.encode_to_vec())?;
    gzip.finish()?;
    Ok(())
}

#[derive(Default)]
struct Builder {
    message: messages::Profile,
    strings: HashMap<String, i64>,
    /// By name and file.
    functions: HashMap<(i64, i64), u64>,
    locations: HashMap<Call, u64>,
}

impl Builder {
    fn build(mut self, profile: &Profile, labels: &[Aspect]) -> messages::Profile {
        // The format wants this one first.
        self.string("");
        let types = profile.measures.iter();
        let sample_types: Vec<_> =
            types.map(|(name, unit)| ValueType { name: self.string(name), unit: self.string(unit) }).collect();
        let mut samples = Vec::new();
        for sample in &profile.samples {
            let labels = labels.iter().zip(&sample.labels);
            samples.push(Sample {
                locations: sample.calls.iter().rev().map(|call| self.location(call, &profile.catalog)).collect(),
                values: sample.values.iter().copied().map(signed).collect(),
                labels: labels
                    .map(|(aspect, label)| Label { key: self.string(aspect.name()), value: self.string(label) })
                    .collect(),
            });
        }
        messages::Profile {
            comments: caveats(&profile.coverage).map(|caveat| self.string(&caveat)).collect(),
            mappings: vec![Mapping { id: MAPPING, has_functions: true, has_filenames: true, has_line_numbers: true }],
            time_nanos: profile.start,
            duration_nanos: signed(profile.coverage.duration.0),
            default_sample_type: sample_types[0].name,
            period_type: Some(sample_types[0]),
            sample_types,
            samples,
            ..self.message
        }
    }

    fn string(&mut self, text: &str) -> i64 {
        let strings = &mut self.message.strings;
        *self.strings.entry(text.into()).or_insert_with(|| {
            strings.push(text.into());
            strings.len() as i64 - 1
        })
    }

    fn function(&mut self, name: &str, file: &str) -> u64 {
        let (name, file) = (self.string(name), self.string(file));
        let id = self.functions.len() as u64 + 1;
        *self.functions.entry((name, file)).or_insert_with(|| {
            self.message.functions.push(Function { id, name, file });
            id
        })
    }

    fn location(&mut self, call: &Call, catalog: &Catalog) -> u64 {
        if let Some(&id) = self.locations.get(call) {
            return id;
        }
        let line = match call {
            Call::Frame(frame) => {
                let name = names::method(catalog, *frame).unwrap_or_default();
                let file = catalog.method(frame.method).map_or("", |method| &method.file);
                Line { function: self.function(&name, file), line: frame.line.into() }
            }
            Call::Marker(marker) => Line { function: self.function(marker, ""), line: 0 },
        };
        let id = self.locations.len() as u64 + 1;
        self.message.locations.push(Location { id, mapping: MAPPING, lines: vec![line] });
        self.locations.insert(call.clone(), id);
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
