//! The big-endian numbers of a class file. `None` means that the file is malformed.

/// What is left to read.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    pub fn i32(&mut self) -> Option<i32> {
        Some(i32::from_be_bytes(self.take(4)?.try_into().ok()?))
    }

    /// Bytes that follow their number, which takes four.
    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let count = self.i32()?.try_into().ok()?;
        self.take(count)
    }

    /// Items that follow their number, which takes two bytes.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    /// The index of each attribute's name, and its body.
    pub fn attributes(&mut self) -> Option<Vec<(u16, &'a [u8])>> {
        self.list(|reader| Some((reader.u16()?, reader.sized()?)))
    }
}

/// Appends a number that must fit into two bytes.
pub(crate) fn put_u16(out: &mut Vec<u8>, number: impl TryInto<u16>) -> Option<()> {
    out.extend(number.try_into().ok()?.to_be_bytes());
    Some(())
}

/// Appends bytes after their number, which takes four.
pub(crate) fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend((bytes.len() as u32).to_be_bytes());
    out.extend(bytes);
}
