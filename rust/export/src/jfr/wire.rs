//! How JFR spells numbers, texts and records.

/// Bytes in the making. Every integer, boolean and reference to a constant is a number.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    /// Seven bits in a byte, the lowest first. The ninth byte has eight.
    pub fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        let mut rest = number.into();
        for _ in 0..8 {
            if rest < 0x80 {
                break;
            }
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
        self
    }

    pub fn signed(&mut self, number: i64) -> &mut Self {
        self.number(number.cast_unsigned())
    }

    pub fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as u64)
    }

    pub fn null(&mut self) -> &mut Self {
        self.number(0_u8)
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        const UTF_8: u8 = 3;
        self.number(UTF_8).count(text.len()).append(text.as_bytes())
    }

    pub fn append(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// A record begins with its size, in which that number itself counts.
    pub fn record(&mut self, body: &Self) -> &mut Self {
        let width = (1..9).find(|width| body.0.len() + width < 1 << (7 * width)).unwrap_or(9);
        self.count(body.0.len() + width).append(&body.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ninth_byte_is_whole() {
        assert_eq!(Bytes::default().number(127_u8).number(128_u8).0, [127, 0x80, 1]);
        assert_eq!(Bytes::default().signed(-1).0, [0xff; 9]);
    }

    #[test]
    fn a_record_counts_its_own_size() {
        for (body, size) in [(126, &[127][..]), (127, &[0x81, 1]), (16381, &[0xff, 0x7f]), (16382, &[0x81, 0x80, 1])] {
            assert_eq!(Bytes::default().record(&Bytes(vec![0; body])).0, [size, &vec![0; body]].concat());
        }
    }
}
