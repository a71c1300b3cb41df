//! `evtrace print`: the raw events.

use std::io::{self, Write};

use evtrace_analysis::names;
use evtrace_format::{Catalog, Datum, Event, Item, Value};
use serde_json::{Map, json};

use crate::args::{PrintArgs, PrintFormat};
use crate::failure::Failure;
use crate::{text, traces};

pub fn run(args: &PrintArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut wall_offset = 0;
    traces::read(&args.trace, &mut Catalog::default(), false, |item, catalog| match (item, args.format) {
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
    event.body.for_each_datum(|name, datum| match datum {
        Datum::Value(Value::Flag(false)) => {}
        Datum::Value(Value::Flag(true)) => line += &format!(" {name}"),
        Datum::Value(Value::Duration(nanos)) => line += &format!(" {name}={}", text::duration(nanos).replace(' ', "")),
        datum => line += &format!(" {name}={}", to_json(datum, catalog)),
    });
    writeln!(out, "{}", text::printable(&line))
}

fn write_json(event: &Event, wall_offset: i64, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let mut object = Map::new();
    object.insert("time".into(), text::wall_time(event.time, wall_offset).into());
    object.insert("time_ns".into(), event.time.0.into());
    object.insert("type".into(), event.body.name().into());
    event.body.for_each_datum(|name, datum| {
        let name = if matches!(datum, Datum::Value(Value::Duration(_))) { format!("{name}_ns") } else { name.into() };
        object.insert(name, to_json(datum, catalog));
    });
    serde_json::to_writer(&mut *out, &object)?;
    writeln!(out)
}

fn to_json(datum: Datum, catalog: &Catalog) -> serde_json::Value {
    let named = |name: Option<String>| json!(name.as_deref().unwrap_or(names::UNKNOWN));
    let value = match datum {
        Datum::Value(value) => value,
        Datum::Method(id) => return named(names::method_of(catalog, id)),
        Datum::Text(id) => return named(catalog.text(id).map(String::from)),
        _ => return named(None),
    };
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
