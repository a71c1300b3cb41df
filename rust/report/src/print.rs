//! The raw events.

use std::io::{self, Write};

use evtrace_analysis::{Error, Label, Selection, Traces};
use evtrace_format::{Catalog, Event, Item, Value};
use evtrace_text::{self as text, spell};
use serde_json::{Map, json};

/// Writes a line for each event that passes the filter: as a JSON object, or else as text.
pub fn write(traces: &Traces, as_json: bool, catalog: &mut Catalog, out: &mut dyn Write) -> Result<(), Error> {
    let (mut selection, mut process) = (Selection::new(traces.filter), None);
    let write = if as_json { write_json } else { write_text };
    let list = traces.list()?;
    for trace in &list {
        traces.read(trace, catalog, |item, catalog| match (item, selection.admits(item, catalog)) {
            (Item::Start(_), _) => {
                process = (list.len() > 1).then(|| spell(&Label::Process(catalog.current_process()), catalog));
                Ok(())
            }
            (Item::Event(event), true) => write(event, process.as_deref(), catalog, out),
            _ => Ok(()),
        })?;
    }
    Ok(())
}

fn write_text(event: &Event, process: Option<&str>, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let mut line = format!("{} {}", text::wall_time(event.time, catalog.wall_offset(event.time)), event.body.name());
    line.extend(process.map(|process| format!(" process={}", json!(process))));
    event.body.for_each_value(|name, value| match value {
        Value::Flag(false) => {}
        Value::Flag(true) => line += &format!(" {name}"),
        Value::Duration(nanos) => line += &format!(" {name}={}", text::duration(nanos).replace(' ', "")),
        value => line += &format!(" {name}={}", to_json(value, catalog)),
    });
    writeln!(out, "{}", text::printable(&line))
}

fn write_json(event: &Event, process: Option<&str>, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let mut object = Map::new();
    object.insert("time".into(), text::wall_time(event.time, catalog.wall_offset(event.time)).into());
    object.insert("time_ns".into(), event.time.0.into());
    object.insert("type".into(), event.body.name().into());
    object.extend(process.map(|process| ("process".into(), json!(process))));
    event.body.for_each_value(|name, value| {
        let name = if matches!(value, Value::Duration(_)) { format!("{name}_ns") } else { name.into() };
        object.insert(name, to_json(value, catalog));
    });
    serde_json::to_writer(&mut *out, &object)?;
    writeln!(out)
}

fn to_json(value: Value, catalog: &Catalog) -> serde_json::Value {
    let label = match value {
        Value::Number(number) => return json!(number),
        Value::Duration(nanos) => return json!(nanos.0),
        Value::Flag(flag) => return json!(flag),
        Value::Name(name) => return json!(name),
        Value::Thread(id) => Label::thread(id, catalog),
        Value::Stack(id) => Label::stack(id, catalog),
        Value::Lock(id) => Label::lock(id, catalog),
        Value::Method(id) => Label::method(id, catalog),
        Value::Text(id) => Label::name(id, catalog),
    };
    spell(&label, catalog).into()
}
