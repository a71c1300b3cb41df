//! The static library that a patched JVM links.
//!
//! `ffi.rs` is the whole boundary. `hooks.rs`, `lock_hooks.rs`, `pools.rs`, `sources.rs` and `lifecycle.rs` are the
//! calls in, and `upcalls.rs` the calls back. No panic crosses it: each call in runs under
//! [`TraceManager::guard`](evtrace_runtime::TraceManager::guard).

mod ffi;
mod hooks;
mod layout;
mod lifecycle;
mod lock_hooks;
mod pools;
mod program;
mod sources;
mod upcalls;
mod world;
