//! The fields of OTLP's messages for profiles that are written or read. An `i32` is an index into the dictionary.

use prost::Message;

/// `ExportProfilesServiceRequest`, which has the fields of `ProfilesData`.
#[derive(Message)]
pub struct Request {
    #[prost(message, repeated, tag = "1")]
    pub resources: Vec<ResourceProfiles>,
    #[prost(message, required, tag = "2")]
    pub dictionary: Dictionary,
}

#[derive(Message)]
pub struct ResourceProfiles {
    #[prost(message, required, tag = "1")]
    pub resource: Resource,
    #[prost(message, required, tag = "2")]
    pub scope: ScopeProfiles,
}

#[derive(Message)]
pub struct Resource {
    #[prost(message, repeated, tag = "1")]
    pub attributes: Vec<KeyValue>,
}

#[derive(Message)]
pub struct KeyValue {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(message, required, tag = "2")]
    pub value: Value,
}

/// `AnyValue`, which has one of these.
#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub struct Value {
    #[prost(string, optional, tag = "1")]
    pub text: Option<String>,
    #[prost(bool, optional, tag = "2")]
    pub flag: Option<bool>,
    #[prost(int64, optional, tag = "3")]
    pub integer: Option<i64>,
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self { flag: Some(flag), ..Self::default() }
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self { integer: Some(integer), ..Self::default() }
    }
}

#[derive(Message)]
pub struct ScopeProfiles {
    #[prost(message, required, tag = "1")]
    pub scope: Scope,
    #[prost(message, repeated, tag = "2")]
    pub profiles: Vec<Profile>,
}

#[derive(Message)]
pub struct Scope {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub version: String,
}

#[derive(Message)]
pub struct Profile {
    #[prost(message, required, tag = "1")]
    pub sample_type: ValueType,
    #[prost(message, repeated, tag = "2")]
    pub samples: Vec<Sample>,
    #[prost(fixed64, tag = "3")]
    pub time: u64,
    #[prost(uint64, tag = "4")]
    pub duration: u64,
    #[prost(message, required, tag = "5")]
    pub period_type: ValueType,
    #[prost(int64, tag = "6")]
    pub period: i64,
    #[prost(bytes = "vec", tag = "7")]
    pub id: Vec<u8>,
    #[prost(int32, repeated, tag = "11")]
    pub attributes: Vec<i32>,
}

#[derive(Clone, Copy, Message)]
pub struct ValueType {
    #[prost(int32, tag = "1")]
    pub name: i32,
    #[prost(int32, tag = "2")]
    pub unit: i32,
}

#[derive(Message)]
pub struct Sample {
    #[prost(int32, tag = "1")]
    pub stack: i32,
    #[prost(int32, repeated, tag = "2")]
    pub attributes: Vec<i32>,
    #[prost(int64, repeated, tag = "4")]
    pub values: Vec<i64>,
}

/// Each table begins with an empty entry.
#[derive(Message)]
pub struct Dictionary {
    #[prost(message, repeated, tag = "1")]
    pub mappings: Vec<()>,
    #[prost(message, repeated, tag = "2")]
    pub locations: Vec<Location>,
    #[prost(message, repeated, tag = "3")]
    pub functions: Vec<Function>,
    #[prost(message, repeated, tag = "4")]
    pub links: Vec<Link>,
    #[prost(string, repeated, tag = "5")]
    pub strings: Vec<String>,
    #[prost(message, repeated, tag = "6")]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "7")]
    pub stacks: Vec<Stack>,
}

#[derive(PartialEq, Eq, Hash, Message)]
pub struct Location {
    #[prost(message, repeated, tag = "3")]
    pub lines: Vec<Line>,
    #[prost(int32, repeated, tag = "4")]
    pub attributes: Vec<i32>,
}

#[derive(PartialEq, Eq, Hash, Message)]
pub struct Line {
    #[prost(int32, tag = "1")]
    pub function: i32,
    #[prost(int64, tag = "2")]
    pub line: i64,
}

#[derive(PartialEq, Eq, Hash, Message)]
pub struct Function {
    #[prost(int32, tag = "1")]
    pub name: i32,
    #[prost(int32, tag = "3")]
    pub file: i32,
}

#[derive(Message)]
pub struct Link {
    #[prost(bytes = "vec", tag = "1")]
    pub trace: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub span: Vec<u8>,
}

/// `KeyValueAndUnit`.
#[derive(PartialEq, Eq, Hash, Message)]
pub struct Attribute {
    #[prost(int32, tag = "1")]
    pub key: i32,
    #[prost(message, optional, tag = "2")]
    pub value: Option<Value>,
}

#[derive(PartialEq, Eq, Hash, Message)]
pub struct Stack {
    /// Innermost first.
    #[prost(int32, repeated, tag = "1")]
    pub locations: Vec<i32>,
}

/// `ExportProfilesServiceResponse`.
#[derive(Message)]
pub struct Response {
    #[prost(message, optional, tag = "1")]
    pub partial_success: Option<Status>,
}

/// `google.rpc.Status` or `ExportProfilesPartialSuccess`, whose fields are alike.
#[derive(Message)]
pub struct Status {
    /// The code, or the number of profiles that were rejected.
    #[prost(int64, tag = "1")]
    pub number: i64,
    #[prost(string, tag = "2")]
    pub message: String,
}
