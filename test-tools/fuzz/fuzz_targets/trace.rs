//! Any bytes as a trace file. This exercises the framing, and the search for chunks after damage.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| evtrace_fuzz::report(bytes));
