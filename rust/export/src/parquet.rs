//! One Parquet file, written a row group at a time.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::record::Field;
use parquet::schema::parser::parse_message_type;

use super::rows::{Cell, Table, Type};
use super::signed;

/// Bounds the memory: a row of `locks` takes about 750 bytes until its group is written.
const GROUP_ROWS: usize = 1 << 16;

/// Stacks are long, and few. With the default of 1 MiB, the writer would soon spell them out in each row.
const DICTIONARY_BYTES: usize = 64 << 20;

pub struct ParquetFile<W: Write = File> {
    writer: SerializedFileWriter<W>,
    columns: Vec<Column>,
    rows: usize,
    /// The texts of this row group by their addresses, so that each is copied once. The `Rc` keeps an address taken.
    texts: HashMap<*const str, (Rc<str>, ByteArray)>,
}

/// One column of a row group. Only the values of its type are used.
struct Column {
    kind: Type,
    texts: Vec<ByteArray>,
    integers: Vec<i64>,
    reals: Vec<f64>,
    flags: Vec<bool>,
}

impl ParquetFile {
    /// Completes the file, with a note in its footer.
    pub fn finish(mut self, key: &str, value: String) -> io::Result<()> {
        self.writer.append_key_value_metadata(KeyValue::new(key.into(), value));
        self.complete().map_err(to_io)?;
        self.writer.inner().sync_all()
    }
}

impl<W: Write + Send> ParquetFile<W> {
    pub fn new(file: W, table: Table) -> io::Result<Self> {
        let (mut fields, mut columns) = (String::new(), Vec::new());
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        for (name, kind) in table.columns() {
            fields += &match kind {
                Type::Text => format!("required binary {name} (STRING);"),
                Type::Integer => format!("required int64 {name};"),
                Type::Real => format!("required double {name};"),
                Type::Flag => format!("required boolean {name};"),
                // Spark refuses nanoseconds.
                Type::Time => format!("required int64 {name} (TIMESTAMP(MICROS,true));"),
            };
            // The least and greatest stack are slow to find, and help no query.
            if name.ends_with("stack") || name.ends_with("activity") {
                properties = properties.set_column_statistics_enabled(name.into(), EnabledStatistics::None);
            }
            let (texts, integers, reals, flags) = Default::default();
            columns.push(Column { kind, texts, integers, reals, flags });
        }
        let schema = parse_message_type(&format!("message {} {{ {fields} }}", table.name())).map_err(to_io)?;
        let writer = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build())).map_err(to_io)?;
        Ok(Self { writer, columns, rows: 0, texts: HashMap::default() })
    }

    pub fn add(&mut self, cells: &[Cell]) -> io::Result<()> {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            match cell {
                Cell::Text(text) => {
                    let copy = || (Rc::clone(text), ByteArray::from(&**text));
                    column.texts.push(self.texts.entry(Rc::as_ptr(text)).or_insert_with(copy).1.clone());
                }
                Cell::Integer(number) => column.integers.push(signed(*number)),
                Cell::Real(number) => column.reals.push(*number),
                Cell::Flag(flag) => column.flags.push(*flag),
                Cell::Time(time) => column.integers.push(time.div_euclid(1000)),
            }
        }
        self.rows += 1;
        if self.rows == GROUP_ROWS { self.write_group().map_err(to_io) } else { Ok(()) }
    }

    /// Completes the file, and counts its bytes.
    pub fn size(mut self) -> io::Result<u64> {
        self.complete().map_err(to_io)?;
        Ok(self.writer.bytes_written() as u64)
    }

    fn complete(&mut self) -> Result<(), ParquetError> {
        if self.rows > 0 {
            self.write_group()?;
        }
        self.writer.finish().map(drop)
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.next_row_group()?;
        for Column { kind, texts, integers, reals, flags } in &mut self.columns {
            let Some(mut writer) = group.next_column()? else { break };
            match kind {
                Type::Text => writer.typed::<ByteArrayType>().write_batch(&std::mem::take(texts), None, None),
                Type::Integer | Type::Time => {
                    writer.typed::<Int64Type>().write_batch(&std::mem::take(integers), None, None)
                }
                Type::Real => writer.typed::<DoubleType>().write_batch(&std::mem::take(reals), None, None),
                Type::Flag => writer.typed::<BoolType>().write_batch(&std::mem::take(flags), None, None),
            }?;
            writer.close()?;
        }
        group.close()?;
        self.rows = 0;
        self.texts.clear();
        Ok(())
    }
}

/// The note that [`ParquetFile::finish`] left in a file, and the text that its first row has in one column.
pub fn read_note_and_text(path: &Path, key: &str, column: &str) -> io::Result<Option<(String, String)>> {
    let file = SerializedFileReader::new(File::open(path)?).map_err(to_io)?;
    let notes = file.metadata().file_metadata().key_value_metadata();
    let Some(note) = notes.into_iter().flatten().find(|note| note.key == key) else { return Ok(None) };
    let row = file.get_row_iter(None).and_then(|mut rows| rows.next().transpose()).map_err(to_io)?;
    Ok(match row.into_iter().flat_map(|row| row.into_columns()).find(|(name, _)| name == column) {
        Some((_, Field::Str(text))) => note.value.clone().zip(Some(text)),
        _ => None,
    })
}

/// A full disk is told in the system's words.
fn to_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    }
}
