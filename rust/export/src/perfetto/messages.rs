//! The fields of Perfetto's `perfetto_trace.proto` that are written. An `iid` is the number of an interned text.

use prost::Message;

/// Two of these in a row read as one, so each packet can be written on its own.
#[derive(Message)]
pub struct Trace {
    #[prost(message, optional, tag = "1")]
    pub packet: Option<Packet>,
}

pub const STATE_CLEARED: u32 = 1;
pub const NEEDS_STATE: u32 = 2;

#[derive(Message)]
pub struct Packet {
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub sequence: u32,
    #[prost(message, optional, tag = "11")]
    pub event: Option<TrackEvent>,
    #[prost(message, optional, tag = "12")]
    pub interned: Option<InternedData>,
    #[prost(uint32, tag = "13")]
    pub sequence_flags: u32,
    #[prost(message, optional, tag = "60")]
    pub track: Option<TrackDescriptor>,
}

pub const SLICE_BEGIN: i32 = 1;
pub const SLICE_END: i32 = 2;
pub const INSTANT: i32 = 3;

#[derive(Message)]
pub struct TrackEvent {
    #[prost(uint64, repeated, packed = "false", tag = "3")]
    pub category_iids: Vec<u64>,
    #[prost(message, repeated, tag = "4")]
    pub annotations: Vec<Annotation>,
    #[prost(int32, tag = "9")]
    pub kind: i32,
    #[prost(uint64, tag = "10")]
    pub name_iid: u64,
    #[prost(uint64, tag = "11")]
    pub track: u64,
    #[prost(fixed64, optional, tag = "47")]
    pub begins_flow: Option<u64>,
    #[prost(fixed64, optional, tag = "48")]
    pub ends_flow: Option<u64>,
}

#[derive(Message)]
pub struct Annotation {
    #[prost(uint64, tag = "1")]
    pub name_iid: u64,
    #[prost(uint64, tag = "17")]
    pub value_iid: u64,
}

#[derive(Message)]
pub struct InternedData {
    #[prost(message, repeated, tag = "1")]
    pub categories: Vec<Interned>,
    #[prost(message, repeated, tag = "2")]
    pub event_names: Vec<Interned>,
    #[prost(message, repeated, tag = "3")]
    pub annotation_names: Vec<Interned>,
    #[prost(message, repeated, tag = "29")]
    pub annotation_values: Vec<Interned>,
}

#[derive(Message)]
pub struct Interned {
    #[prost(uint64, tag = "1")]
    pub iid: u64,
    #[prost(string, tag = "2")]
    pub text: String,
}

#[derive(Message)]
pub struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, optional, tag = "3")]
    pub process: Option<ProcessDescriptor>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<ThreadDescriptor>,
    #[prost(uint64, tag = "5")]
    pub parent: u64,
}

#[derive(Message)]
pub struct ProcessDescriptor {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(string, tag = "6")]
    pub name: String,
}

#[derive(Message)]
pub struct ThreadDescriptor {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(int32, tag = "2")]
    pub tid: i32,
    #[prost(string, tag = "5")]
    pub name: String,
}
