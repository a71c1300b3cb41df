//! Numbers with units on the command line.

/// Each unit's name in lower case, and its size.
pub type Units = &'static [(&'static str, f64)];

/// In nanoseconds.
pub const TIME_UNITS: Units =
    &[("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9), ("m", 60e9), ("min", 60e9), ("h", 3600e9)];

/// In bytes.
pub const SIZE_UNITS: Units = &[("b", 1.0), ("kib", 1024.0), ("mib", 1_048_576.0), ("gib", 1_073_741_824.0)];

/// Reads a number that is not negative, and one of `units` in any letter case.
pub fn parse(text: &str, units: Units) -> Option<f64> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (_, size) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim_start()))?;
    Some(number.parse::<f64>().ok()? * size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_has_a_number_and_a_unit() {
        assert_eq!(["1.5s", " 2 MS", "3µs"].map(|text| parse(text, TIME_UNITS)), [1.5e9, 2e6, 3e3].map(Some));
        assert_eq!(["", "s", "1", "-1s", "1.2.3s", "1e3s", "1KiB"].map(|text| parse(text, TIME_UNITS)), [None; 7]);
    }
}
