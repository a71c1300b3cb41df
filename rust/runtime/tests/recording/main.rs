//! The runtime against a mock JVM.

mod consumer;
mod files;
mod hangs;
mod lifecycle;
mod locks;
mod mock;
mod names;
mod pools;
mod series;
mod sources;
mod steps;
mod unseen;
