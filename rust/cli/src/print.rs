//! `evtrace print`: the raw events.

use std::io::{self, Write};

use evtrace_analysis::names;
use evtrace_format::{Catalog, Event, Item, Value};
use serde_json::{Map, json};

use crate::args::{PrintArgs, PrintFormat};
use crate::failure::Failure;
use crate::{text, traces};

pub fn run(args: &PrintArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut wall_offset = 0;
    traces::read(&args.trace, &mut Catalog::default(), |item, catalog| match (item, args.format) {
        (Item::Start(info), _) => {
            wall_offset = info.wall_offset;
            Ok(())
        }
        (Item::Event(event), PrintFormat::Text) => write_text(event, wall_offset, catalog, out),
        (Item::Event(event), PrintFormat::Jsonl) => write_json(event, wall_offset, catalog, out),
        (Item::End(_), _) => Ok(()),
    })?;
    Ok(())
}

fn write_text(event: &Event, wall_offset: i64, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let mut line = format!("{} {}", text::wall_time(event.time, wall_offset), event.body.name());
    event.body.for_each_field(|name, value| match value {
        Value::Flag(false) => {}
        Value::Flag(true) => line += &format!(" {name}"),
        Value::Duration(nanos) => line += &format!(" {name}={}", text::duration(nanos).replace(' ', "")),
        value => line += &format!(" {name}={}", to_json(value, catalog)),
    });
    writeln!(out, "{}", text::printable(&line))
}

fn write_json(event: &Event, wall_offset: i64, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let mut object = Map::new();
    object.insert("time".into(), text::wall_time(event.time, wall_offset).into());
    object.insert("time_ns".into(), event.time.0.into());
    object.insert("type".into(), event.body.name().into());
    event.body.for_each_field(|name, value| {
        let name = if matches!(value, Value::Duration(_)) { format!("{name}_ns") } else { name.into() };
        object.insert(name, to_json(value, catalog));
    });
    serde_json::to_writer(&mut *out, &object)?;
    writeln!(out)
}

fn to_json(value: Value, catalog: &Catalog) -> serde_json::Value {
    let named = |name: Option<String>| json!(name.as_deref().unwrap_or(names::UNKNOWN));
    match value {
        Value::Number(number) => json!(number),
        Value::Duration(nanos) => json!(nanos.0),
        Value::Flag(flag) => json!(flag),
        Value::Name(name) => json!(name),
        Value::Thread(id) => named(names::thread(catalog, id)),
        Value::Stack(id) => named(names::folded(catalog, id)),
        Value::Lock(id) => named(names::lock(catalog, id)),
    }
}
