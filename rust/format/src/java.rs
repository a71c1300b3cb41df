//! Writes the schema's numbers for `sun.evtracing`, so that its decoder names each field and copies no position.

use std::fmt::Write;
use std::fs;

use crate::definition::{LOCK_TAG, METHOD_TAG, STACK_CONTINUES, STACK_TAG, STACK_TRUNCATED, THREAD_TAG};
use crate::schema::{EVENTS, FIRST_EVENT_TAG};
use crate::{Cause, Lock, LockKind, Outcome, Sampling};

fn schema() -> Result<String, std::fmt::Error> {
    let mut java = String::from(
        "// Generated from rust/format/src/schema.rs by `cargo test -p evtrace-format`.\n\n\
        package sun.evtracing;\n\n\
        /** The trace format's numbers. Each event has its tag and the position of each field. */\n\
        interface Schema {\n",
    );
    writeln!(java, "    int METHOD = {METHOD_TAG}, STACK = {STACK_TAG}, THREAD = {THREAD_TAG}, LOCK = {LOCK_TAG};")?;
    writeln!(java, "    int STACK_TRUNCATED = {STACK_TRUNCATED}, STACK_CONTINUES = {STACK_CONTINUES};")?;
    writeln!(java, "    int FIRST_EVENT = {FIRST_EVENT_TAG};")?;
    writeln!(java, "    int MOST_FIELDS = {};", EVENTS.iter().map(|(.., fields)| fields.len()).max().unwrap_or(0))?;
    writeln!(java, "    long VM_SERIAL = {}L;\n", Lock::VM_SERIAL)?;

    let choices: [(_, Vec<_>); 4] = [
        ("Cause", Cause::ALL.iter().map(|it| it.name()).collect()),
        ("LockKind", LockKind::ALL.iter().map(|it| it.name()).collect()),
        ("Outcome", Outcome::ALL.iter().map(|it| it.name()).collect()),
        ("Sampling", Sampling::ALL.iter().map(|it| it.name()).collect()),
    ];
    let constant = |name: &str| name.to_uppercase().replace('-', "_");
    for (name, alternatives) in choices {
        let alternatives: Vec<_> = alternatives.into_iter().map(constant).collect();
        writeln!(java, "    enum {name} {{ {} }}", alternatives.join(", "))?;
    }
    java.push('\n');
    for (name, tag, fields) in EVENTS {
        let fields: String = (0..).zip(*fields).map(|(at, field)| format!(", {} = {at}", constant(field))).collect();
        writeln!(java, "    interface {name} {{ int TAG = {tag}{fields}; }}")?;
    }
    Ok(java + "}\n")
}

#[test]
fn the_java_schema_is_up_to_date() {
    let (path, schema) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../../java/sun/evtracing/Schema.java"), schema().unwrap());
    if fs::read_to_string(path).ok().as_ref() != Some(&schema) {
        fs::write(path, schema).unwrap();
        panic!("Schema.java was out of date, and has been written anew");
    }
}
