//! Writes tracks, slices and flows as one sequence of packets, with each text once.

use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;

use evtrace_analysis::Numbering;
use prost::Message;

use super::messages::*;

#[derive(Clone, Copy)]
pub struct TrackId(pub u64);

/// What a slice or an instant says.
pub struct Caption<'a> {
    pub category: &'a str,
    pub name: &'a str,
    pub details: &'a [(&'a str, Rc<str>)],
}

pub struct Packets<'a> {
    out: &'a mut dyn Write,
    buffer: Vec<u8>,
    categories: Texts,
    names: Texts,
    detail_names: Texts,
    detail_values: Texts,
    tracks: u64,
    flows: u64,
}

/// Perfetto would cut a text off at a NUL.
pub fn whole(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

type Texts = Numbering<Box<str>>;

/// A text that has no number yet is added to `new`.
fn iid(texts: &mut Texts, text: &str, new: &mut Vec<Interned>) -> u64 {
    let index = texts.get_index_of(text).unwrap_or_else(|| {
        new.push(Interned { iid: texts.len() as u64 + 1, text: whole(text) });
        texts.insert_full(text.into()).0
    });
    index as u64 + 1
}

impl<'a> Packets<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        let (buffer, categories, names, detail_names, detail_values, tracks, flows) = Default::default();
        Self { out, buffer, categories, names, detail_names, detail_values, tracks, flows }
    }

    pub fn track(&mut self, track: TrackDescriptor) -> io::Result<TrackId> {
        let sequence_flags = if self.tracks == 0 { STATE_CLEARED } else { 0 };
        self.tracks += 1;
        let track = Some(TrackDescriptor { uuid: self.tracks, ..track });
        self.write(Packet { track, sequence_flags, ..Packet::default() })?;
        Ok(TrackId(self.tracks))
    }

    pub fn slice(&mut self, track: TrackId, time: Range<u64>, caption: &Caption) -> io::Result<()> {
        let event = |kind: i32| TrackEvent { kind, track: track.0, ..TrackEvent::default() };
        self.captioned(time.start, event(SLICE_BEGIN), caption)?;
        self.event(time.end, event(SLICE_END), None)
    }

    /// Two instants, and an arrow from the first to the second.
    pub fn flow(&mut self, [from, to]: [(TrackId, u64, Caption); 2]) -> io::Result<()> {
        self.flows += 1;
        let instant = |track: TrackId| TrackEvent { kind: INSTANT, track: track.0, ..TrackEvent::default() };
        self.captioned(from.1, TrackEvent { begins_flow: Some(self.flows), ..instant(from.0) }, &from.2)?;
        self.captioned(to.1, TrackEvent { ends_flow: Some(self.flows), ..instant(to.0) }, &to.2)
    }

    fn captioned(&mut self, time: u64, event: TrackEvent, caption: &Caption) -> io::Result<()> {
        let mut new = InternedData::default();
        let annotation = |(name, value): &(&str, Rc<str>)| Annotation {
            name_iid: iid(&mut self.detail_names, name, &mut new.annotation_names),
            value_iid: iid(&mut self.detail_values, value, &mut new.annotation_values),
        };
        let event = TrackEvent {
            annotations: caption.details.iter().map(annotation).collect(),
            category_iids: vec![iid(&mut self.categories, caption.category, &mut new.categories)],
            name_iid: iid(&mut self.names, caption.name, &mut new.event_names),
            ..event
        };
        self.event(time, event, Some(new).filter(|new| new.encoded_len() > 0))
    }

    fn event(&mut self, time: u64, event: TrackEvent, interned: Option<InternedData>) -> io::Result<()> {
        let (timestamp, event) = (Some(time), Some(event));
        self.write(Packet { timestamp, event, interned, sequence_flags: NEEDS_STATE, ..Packet::default() })
    }

    fn write(&mut self, packet: Packet) -> io::Result<()> {
        self.buffer.clear();
        Trace { packet: Some(Packet { sequence: 1, ..packet }) }.encode(&mut self.buffer)?;
        self.out.write_all(&self.buffer)
    }
}
