//! Bounds that writers keep, and beyond which a reader refuses a chunk before allocating for it.

/// The largest chunk payload in bytes, before compression.
pub const CHUNK_BYTES: usize = 16 << 20;

/// The most frames in one stack.
pub const STACK_DEPTH: usize = 65_535;

/// The longest string in bytes.
pub const STRING_BYTES: usize = 1024;

/// No record is longer than this many bytes.
pub const RECORD_BYTES: usize = 4096;

/// No event record is longer than this many bytes.
pub const EVENT_BYTES: usize = 96;

/// The most frames in one record. A deeper stack continues in the next.
pub const FRAMES_PER_RECORD: usize = 256;

/// Times and durations stay below this many nanoseconds (146 years), so that sums of two fit.
pub const NANOS: u64 = 1 << 62;
