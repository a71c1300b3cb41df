//! `evtrace print`: the raw events.

use std::io::{self, Write};

use evtrace_analysis::{Selection, names};
use evtrace_format::{Catalog, Datum, Event, Item, Value};
use serde_json::{Map, json};

use crate::args::{PrintArgs, PrintFormat};
use crate::failure::Failure;
use crate::{text, traces};

#[derive(Default)]
struct Recording {
    wall_offset: i64,
    /// Only where there are several traces.
    process: Option<String>,
}

pub fn run(PrintArgs { input, format }: &PrintArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let (filter, catalog) = (input.filters.filter()?, &mut Catalog::default());
    let (mut selection, mut recording) = (Selection::new(&filter), Recording::default());
    let write = if *format == PrintFormat::Text { write_text } else { write_json };
    for path in &input.traces {
        traces::read(path, catalog, false, |item, catalog| match (item, selection.admits(item, catalog)) {
            (Item::Start(info), _) => {
                let process = names::process(catalog, catalog.current_process()).filter(|_| input.traces.len() > 1);
                recording = Recording { wall_offset: info.wall_offset, process };
                Ok(())
            }
            (Item::Event(event), true) => write(event, &recording, catalog, out),
            _ => Ok(()),
        })?;
    }
    traces::warn_of_unmatched(&filter, catalog);
    Ok(())
}

fn write_text(event: &Event, recording: &Recording, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let mut line = format!("{} {}", text::wall_time(event.time, recording.wall_offset), event.body.name());
    line.extend(recording.process.iter().map(|process| format!(" process={}", json!(process))));
    event.body.for_each_datum(|name, datum| match datum {
        Datum::Value(Value::Flag(false)) => {}
        Datum::Value(Value::Flag(true)) => line += &format!(" {name}"),
        Datum::Value(Value::Duration(nanos)) => line += &format!(" {name}={}", text::duration(nanos).replace(' ', "")),
        datum => line += &format!(" {name}={}", to_json(datum, catalog)),
    });
    writeln!(out, "{}", text::printable(&line))
}

fn write_json(event: &Event, recording: &Recording, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let mut object = Map::new();
    object.insert("time".into(), text::wall_time(event.time, recording.wall_offset).into());
    object.insert("time_ns".into(), event.time.0.into());
    object.insert("type".into(), event.body.name().into());
    object.extend(recording.process.iter().map(|process| ("process".into(), json!(process))));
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
