//! The raw events.

use std::io::{self, Write};

use evtrace_analysis::{Error, Label, Selection, Traces};
use evtrace_format::{Catalog, Datum, Event, Item, Value};
use evtrace_text::{self as text, spell};
use serde_json::{Map, json};

#[derive(Default)]
struct Recording {
    wall_offset: i64,
    /// Only where there are several traces.
    process: Option<String>,
}

/// Writes a line for each event that passes the filter: as a JSON object, or else as text.
pub fn write(traces: &Traces, as_json: bool, catalog: &mut Catalog, out: &mut dyn Write) -> Result<(), Error> {
    let (mut selection, mut recording) = (Selection::new(traces.filter), Recording::default());
    let write = if as_json { write_json } else { write_text };
    for path in traces.paths {
        traces.read(path, catalog, |item, catalog| match (item, selection.admits(item, catalog)) {
            (Item::Start(info), _) => {
                let process =
                    (traces.paths.len() > 1).then(|| spell(&Label::Process(catalog.current_process()), catalog));
                recording = Recording { wall_offset: info.wall_offset, process };
                Ok(())
            }
            (Item::Event(event), true) => write(event, &recording, catalog, out),
            _ => Ok(()),
        })?;
    }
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
    let label = match datum {
        Datum::Value(Value::Number(number)) => return json!(number),
        Datum::Value(Value::Duration(nanos)) => return json!(nanos.0),
        Datum::Value(Value::Flag(flag)) => return json!(flag),
        Datum::Value(Value::Name(name)) => return json!(name),
        Datum::Value(Value::Thread(id)) => Label::thread(id, catalog),
        Datum::Value(Value::Stack(id)) => Label::stack(id, catalog),
        Datum::Value(Value::Lock(id)) => Label::lock(id, catalog),
        Datum::Method(id) => Label::method(id, catalog),
        Datum::Text(id) => Label::name(id, catalog),
        _ => Label::Unknown,
    };
    spell(&label, catalog).into()
}
