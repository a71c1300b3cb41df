//! Varints, strings and records: the bytes that everything else is made of.

use crate::schema::FIRST_EVENT_TAG;
use crate::{Malformed, limits};

/// Somewhere to append bytes.
pub trait Sink {
    /// Appends one byte.
    fn put(&mut self, byte: u8);

    /// Appends an unsigned LEB128 number.
    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.put(value as u8 | 0x80);
            value >>= 7;
        }
        self.put(value as u8);
    }
}

impl Sink for Vec<u8> {
    #[inline]
    fn put(&mut self, byte: u8) {
        self.push(byte);
    }
}

/// Measures what would be written.
pub(crate) struct Length(pub u64);

impl Sink for Length {
    fn put(&mut self, _: u8) {
        self.0 += 1;
    }

    #[inline]
    fn put_varint(&mut self, value: u64) {
        self.0 += u64::from((value | 1).ilog2() / 7 + 1);
    }
}

/// As many whole characters of `text` as fit into `bytes`.
pub fn shorten(text: &str, bytes: usize) -> &str {
    (0..=text.len().min(bytes)).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// Appends a string, shortened if it is over the limit.
pub(crate) fn put_string(out: &mut Vec<u8>, text: &str) {
    let text = shorten(text, limits::STRING_BYTES);
    out.put_varint(text.len() as u64);
    out.extend_from_slice(text.as_bytes());
}

/// Appends a record whose body `fill` writes.
pub(crate) fn put_record(out: &mut Vec<u8>, tag: u64, fill: impl FnOnce(&mut Vec<u8>)) {
    let mut body = Vec::new();
    fill(&mut body);
    out.put_varint(tag);
    out.put_varint(body.len() as u64);
    out.extend_from_slice(&body);
}

/// The unread rest of some bytes. Past their end every number is zero and every string empty, so that a record
/// can gain fields, and one from before still reads.
#[derive(Clone, Debug)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let value;
        (value, self.0) = match *self.0 {
            [only @ ..0x80, ref rest @ ..] => (only.into(), rest),
            [low, high @ ..0x80, ref rest @ ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, rest),
            [low, middle, high @ ..0x80, ref rest @ ..] => {
                (u64::from(low & 0x7f) | u64::from(middle & 0x7f) << 7 | u64::from(high) << 14, rest)
            }
            _ => long_varint(self.0).ok_or(Malformed("a record ends in the middle of a field"))?,
        };
        Ok(value)
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Result<u32, Malformed> {
        u32::try_from(self.varint()?).map_err(|_| Malformed("a number is out of range"))
    }

    pub fn string(&mut self) -> Result<String, Malformed> {
        let bytes = self.counted(limits::STRING_BYTES, "a string is longer than the limit of 1024 bytes")?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    /// A length, and that many bytes.
    #[inline(always)]
    fn counted(&mut self, limit: usize, too_long: &'static str) -> Result<&'a [u8], Malformed> {
        let length = self.varint()?;
        if length > limit as u64 {
            return Err(Malformed(too_long));
        }
        let (bytes, rest) = self.0.split_at_checked(length as usize).ok_or(Malformed("a length runs past the end"))?;
        self.0 = rest;
        Ok(bytes)
    }
}

#[cold]
fn long_varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let mut value = 0;
    for (index, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some((value, &bytes[index + 1..]));
        }
    }
    bytes.is_empty().then_some((0, bytes))
}

/// One undecoded record.
#[derive(Clone, Debug)]
pub struct Record<'a> {
    /// The whole record, its tag and length included.
    pub bytes: &'a [u8],
    pub(crate) tag: u64,
    pub(crate) body: Cursor<'a>,
}

impl Record<'_> {
    /// Whether it defines an id, as opposed to telling of an event.
    pub fn is_definition(&self) -> bool {
        self.tag < FIRST_EVENT_TAG
    }
}

/// Splits bytes into records. It ends after the first error.
#[derive(Clone, Debug)]
pub struct Records<'a>(Cursor<'a>);

impl<'a> Records<'a> {
    /// The records in `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Cursor(bytes))
    }

    #[inline(always)]
    fn read(&mut self) -> Result<Record<'a>, Malformed> {
        let start = self.0.0;
        let tag = self.0.varint()?;
        let body = self.0.counted(limits::RECORD_BYTES, "a record is longer than the limit of 4096 bytes")?;
        if body.is_empty() {
            return Err(Malformed("a record claims size zero"));
        }
        Ok(Record { bytes: &start[..start.len() - self.0.0.len()], tag, body: Cursor(body) })
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, Malformed>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.0.is_empty()).then(|| self.read().inspect_err(|_| self.0 = Cursor(&[])))
    }
}
