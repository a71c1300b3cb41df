//! OpenTelemetry's profiles, as the bodies of OTLP requests.

mod dictionary;
mod messages;
mod sums;

use std::collections::BTreeMap;
use std::ops::Range;

use dictionary::Dictionary;
use evtrace_analysis::{Coverage, Error, Source, Table, Traces};
use evtrace_format::Catalog;
use evtrace_text::spell;
use messages::{
    KeyValue, Profile, Request, Resource, ResourceProfiles, Sample, Scope, ScopeProfiles, Value, ValueType,
};
use prost::Message;
use sums::{KINDS, Recording, Sum, Sums};

use crate::{rows, signed, stream};

/// Those that have profiles.
pub const SOURCES: &[Source] = &[Source::Locks, Source::Waits, Source::Alloc, Source::Methods];

/// The signal is in alpha. This is the revision of its messages, by which a receiver can refuse those of another.
pub const DEVELOPMENT_VERSION: &str = "1";

/// Attributes for the resource of each recording. They take the place of those from the trace.
pub type Attributes = BTreeMap<String, String>;

/// The profiles of some recordings.
pub struct Profiles {
    recordings: Vec<Recording>,
    sums: Vec<Sum>,
    catalog: Catalog,
    coverage: Coverage,
}

impl Profiles {
    /// Reads those of `sources`.
    pub fn read(traces: &Traces, sources: &[Source]) -> Result<Self, Error> {
        let aspects = KINDS.iter().flat_map(|kind| kind.attributes.iter().map(|it| it.1).chain([kind.stack]));
        let detail = Table::new(&Vec::from_iter(aspects)).detail();
        let (mut sums, mut catalog) = (Sums::new(sources, traces.filter), Catalog::default());
        let coverage = stream::read_into(traces.into(), sources, detail, &mut catalog, &mut sums)?;
        Ok(Self { recordings: sums.recordings, sums: sums.sums, catalog, coverage })
    }

    /// Leaves out all recordings but the first.
    pub fn keep_first(&mut self) {
        self.sums.retain(|sum| sum.recording == 0);
    }

    /// One request with all of them.
    pub fn encode(&self, resource: &Attributes) -> Vec<u8> {
        self.request(0..self.sums.len(), resource)
    }

    /// Requests that have each sample once. Each is within `limit` bytes, or has only one sample.
    pub fn encode_within(&self, limit: usize, resource: &Attributes) -> Vec<Vec<u8>> {
        let (mut requests, mut left) = (Vec::new(), Vec::from_iter(Some(0..self.sums.len())));
        while let Some(sums) = left.pop().filter(|sums| !sums.is_empty()) {
            let (request, middle) = (self.request(sums.clone(), resource), sums.start.midpoint(sums.end));
            if request.len() <= limit || sums.len() == 1 {
                requests.push(request);
            } else {
                left.extend([middle..sums.end, sums.start..middle]);
            }
        }
        requests
    }

    fn request(&self, range: Range<usize>, given: &Attributes) -> Vec<u8> {
        let mut dictionary = Dictionary::default();
        let resource = |sums: &[Sum]| {
            let by_kind = sums.chunk_by(|sum, next| sum.kind == next.kind);
            let profiles = by_kind.map(|sums| self.profile(sums, range.start, &mut dictionary)).collect();
            let scope = Scope { name: "evtrace".into(), version: env!("CARGO_PKG_VERSION").into() };
            let resource = resource(&self.recordings[sums[0].recording], given);
            ResourceProfiles { resource, scope: ScopeProfiles { scope, profiles } }
        };
        let by_recording = self.sums[range.clone()].chunk_by(|sum, next| sum.recording == next.recording);
        let resources = by_recording.map(resource).collect();
        Request { resources, dictionary: dictionary.finish() }.encode_to_vec()
    }

    /// `part` tells the requests apart, if a profile is spread over several.
    fn profile(&self, sums: &[Sum], part: usize, dictionary: &mut Dictionary) -> Profile {
        let (recording, kind) = (&self.recordings[sums[0].recording], &KINDS[sums[0].kind]);
        let unit = if kind.source == Source::Alloc { "bytes" } else { "nanoseconds" };
        let sample_type = ValueType { name: dictionary.string(kind.name), unit: dictionary.string(unit) };
        let sample = |Sum { key, amount, .. }: &Sum| {
            let stack = dictionary.stack(&key[0], &self.catalog);
            let labels = kind.attributes.iter().zip(&key[1..]);
            let attributes = labels.map(|((name, _), label)| dictionary.attribute(name, &*spell(label, &self.catalog)));
            Sample { stack, attributes: attributes.collect(), values: vec![signed(*amount)] }
        };
        let samples = sums.iter().map(sample).collect();
        let (filters, dropped) = (self.coverage.filters.as_deref(), signed(recording.dropped_events));
        let caveats = [
            filters.map(|filters| dictionary.attribute("evtrace.filters", filters)),
            (dropped > 0).then(|| dictionary.attribute("evtrace.dropped_events", dropped)),
            self.coverage.truncated.then(|| dictionary.attribute("evtrace.truncated", true)),
        ];
        // It follows from the trace, so that a receiver can tell a profile that comes twice.
        let mut rest = flate2::Crc::new();
        rest.update(format!("{} {} {filters:?} {}", kind.name, recording.duration.0, part).as_bytes());
        rest.update(rows::Recording::family(&recording.info).as_bytes());
        let id = [&recording.start.to_be_bytes()[..], &recording.info.pid.to_be_bytes(), &rest.sum().to_be_bytes()];
        Profile {
            sample_type,
            samples,
            time: recording.start.max(0).cast_unsigned(),
            duration: recording.duration.0,
            // The values are weighted already.
            period_type: sample_type,
            period: 1,
            id: id.concat(),
            attributes: caveats.into_iter().flatten().collect(),
        }
    }
}

fn resource(Recording { info, .. }: &Recording, given: &Attributes) -> Resource {
    let service = if info.program.is_empty() { "unknown_service:java" } else { &info.program };
    let mut all = BTreeMap::<&str, Value>::from([
        ("service.name", service.into()),
        ("process.pid", i64::from(info.pid).into()),
        ("process.runtime.description", info.jvm.as_str().into()),
    ]);
    all.extend(given.iter().map(|(key, value)| (key.as_str(), value.as_str().into())));
    Resource { attributes: all.into_iter().map(|(key, value)| KeyValue { key: key.into(), value }).collect() }
}

/// If the body of a success is that of a partial one: the number of profiles that were rejected, and the message.
pub fn partial_success(body: &[u8]) -> Option<(i64, String)> {
    let status = messages::Response::decode(body).ok()?.partial_success?;
    Some((status.number, status.message)).filter(|(rejected, message)| *rejected != 0 || !message.is_empty())
}

/// The message in the body of a failure.
pub fn failure_message(body: &[u8]) -> Option<String> {
    Some(messages::Status::decode(body).ok()?.message).filter(|message| !message.is_empty())
}
