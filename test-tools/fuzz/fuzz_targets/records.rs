//! Any bytes as the records of a chunk, behind valid checksums. This exercises decoding and blame.

#![no_main]

use evtrace_format::chunk::{FILE_HEADER, seal};

libfuzzer_sys::fuzz_target!(|records: &[u8]| evtrace_fuzz::report(&[&FILE_HEADER[..], &seal(records)].concat()));
