//! Opens a trace, compressed or not.

use std::io::{Cursor, Read};

use evtrace_format::{Catalog, OpenError, TraceReader};
use flate2::read::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Starts reading a trace, which may be gzipped. The input need not be seekable.
pub fn open<'a>(
    mut input: impl Read + 'a,
    catalog: &mut Catalog,
) -> Result<TraceReader<Box<dyn Read + 'a>>, OpenError> {
    let mut start = Vec::new();
    input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start).map_err(OpenError::Io)?;
    let gzipped = start == GZIP_MAGIC;
    let input = Cursor::new(start).chain(input);
    TraceReader::open(if gzipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) }, catalog)
}
