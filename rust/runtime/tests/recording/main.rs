//! The runtime against a mock JVM.

mod consumer;
mod lifecycle;
mod locks;
mod mock;
mod sources;
mod unseen;
