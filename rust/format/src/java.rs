//! Writes the schema's numbers for `sun.evtracing`, so that its decoder names each field and copies no position.

use std::fmt::Write;
use std::fs;

use crate::chunk::{self, CHUNK_MAGIC, ENVELOPE_WORDS, INFO_FIELDS, INFO_TAG, LABEL_TAG};
use crate::definition::{LOCK_TAG, METHOD_TAG, STACK_CONTINUES, STACK_TAG, STACK_TRUNCATED, THREAD_TAG};
use crate::reader::SLACK;
use crate::schema::{EVENTS, FIRST_EVENT_TAG, PENDING_TAG};
use crate::{Cause, Lock, LockKind, Outcome, Sampling, limits};

fn constant(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

/// What a file has around the records that a buffer has too.
fn write_framing(java: &mut String) -> std::fmt::Result {
    let bytes = |bytes: &[u8]| Vec::from_iter(bytes.iter().map(u8::to_string)).join(", ");
    writeln!(java, "    interface File {{")?;
    writeln!(java, "        byte[] MAGIC = {{{}}}, CHUNK_MAGIC = {{{}}};", bytes(&chunk::MAGIC), bytes(&CHUNK_MAGIC))?;
    writeln!(
        java,
        "        int HEADER_BYTES = {}, MAJOR_VERSION = {};",
        chunk::FILE_HEADER.len(),
        chunk::MAJOR_VERSION
    )?;
    writeln!(java, "        int CHUNK = {INFO_TAG}, LABEL = {LABEL_TAG}, PENDING = {PENDING_TAG};")?;
    writeln!(
        java,
        "        int MOST_STORED_BYTES = {}, MOST_RECORD_BYTES = {};",
        chunk::STORED_LIMIT,
        limits::CHUNK_BYTES
    )?;
    writeln!(java, "        long SLACK_NANOS = {}L;\n    }}", SLACK.0)?;
    let words: String = (0..).zip(ENVELOPE_WORDS).map(|(at, it)| format!(", {} = {}", constant(it), 4 * at)).collect();
    writeln!(java, "    interface Envelope {{ int BYTES = {}{words}; }}", chunk::ENVELOPE_BYTES)?;
    writeln!(java, "    record ChunkInfo({}) {{", INFO_FIELDS.map(|(kind, name)| format!("{kind} {name}")).join(", "))?;
    let reads = INFO_FIELDS.map(|(kind, _)| match kind {
        "long" => "in.number()",
        "boolean" => "in.number() != 0",
        _ => "in.string()",
    });
    writeln!(java, "        ChunkInfo(Records in) {{ this({}); }}\n    }}\n", reads.join(", "))
}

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

    write_framing(&mut java)?;

    let choices: [(_, Vec<_>); 4] = [
        ("Cause", Cause::ALL.iter().map(|it| it.name()).collect()),
        ("LockKind", LockKind::ALL.iter().map(|it| it.name()).collect()),
        ("Outcome", Outcome::ALL.iter().map(|it| it.name()).collect()),
        ("Sampling", Sampling::ALL.iter().map(|it| it.name()).collect()),
    ];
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

/// The table that Java's reader is made from says what [`chunk::ChunkInfo::write`] does.
#[test]
fn the_chunk_record_has_the_fields_that_java_is_told_of() {
    let (mut bytes, time) = (Vec::new(), crate::Nanos);
    let (start, end, settled, jvm, program, settings) = (time(2), time(3), time(4), "a".into(), "b".into(), "c".into());
    let info = chunk::ChunkInfo { sequence: 5, start, end, settled, jvm, program, settings, ..Default::default() };
    chunk::ChunkInfo { last: true, wall_offset: 6, pid: 7, dropped_names: 8, continued: true, ..info }
        .write(&mut bytes);
    let mut body = crate::Records::new(&bytes).next().unwrap().unwrap().body;
    let read = INFO_FIELDS.map(|(kind, name)| match kind {
        "String" => format!("{name}={}", body.string().unwrap()),
        _ => format!("{name}={}", body.varint().unwrap()),
    });
    let expected = "sequence=5 start=2 end=3 settled=4 last=1 wallOffset=6 pid=7 jvm=a program=b settings=c \
        keepsPending=0 shortfall=0 droppedNames=8 clockMoved=0 unpolledLoops=0 continued=1";
    assert_eq!((read.join(" ").as_str(), body.0), (expected, &[][..]));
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
