//! Sizes and times as people write them, in settings and on the command line.

use crate::Nanos;

/// Each unit's size, and its names. The first name is the one that is shown.
type Units = &'static [(u64, &'static [&'static str])];

const SIZES: Units =
    &[(1 << 30, &["g", "gb", "gib"]), (1 << 20, &["m", "mb", "mib"]), (1 << 10, &["k", "kb", "kib"]), (1, &["", "b"])];

const SECOND: u64 = 1_000_000_000;

const TIMES: Units = &[
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1_000_000, &["ms", "msec", "msecs", "millis", "millisecond", "milliseconds"]),
    (1_000, &["us", "µs", "μs", "usec", "usecs", "micros", "microsecond", "microseconds"]),
    (1, &["ns", "nsec", "nsecs", "nanos", "nanosecond", "nanoseconds"]),
    (60 * SECOND, &["m", "min", "mins", "minute", "minutes"]),
    (3_600 * SECOND, &["h", "hr", "hrs", "hour", "hours"]),
    (86_400 * SECOND, &["d", "day", "days"]),
];

/// Reads a number of bytes such as `512`, `64m`, `64 MB` or `1.5GiB`. Every unit is a power of two.
pub fn size(text: &str) -> Option<u64> {
    quantity(text, SIZES).and_then(|(bytes, rest)| rest.is_empty().then_some(bytes))
}

/// Reads a time such as `10ms`, `1.5 s` or `1h30m`. The unit cannot be left out.
pub fn time(text: &str) -> Option<Nanos> {
    let (mut sum, mut rest) = quantity(text, TIMES)?;
    while !rest.is_empty() {
        let part;
        (part, rest) = quantity(rest, TIMES)?;
        sum = sum.checked_add(part)?;
    }
    Some(Nanos(sum))
}

/// A short form that [`size`] reads as exactly this.
pub fn show_size(bytes: u64) -> String {
    show(bytes, SIZES)
}

/// A short form that [`time`] reads as exactly this.
pub fn show_time(time: Nanos) -> String {
    show(time.0, TIMES)
}

/// The number and unit at the start of `text`, and what follows them.
fn quantity(text: &str, units: Units) -> Option<(u64, &str)> {
    let (number, rest) = take_while(text, |character| character.is_ascii_digit() || character == '.');
    let (unit, rest) = take_while(rest, char::is_alphabetic);
    let &(scale, _) = units.iter().find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(unit)))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let value = digits.checked_mul(scale.into())? / 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    Some((value.try_into().ok()?, rest.trim_start()))
}

fn take_while(text: &str, wanted: fn(char) -> bool) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|character| !wanted(character)).unwrap_or(text.len()))
}

fn show(value: u64, units: Units) -> String {
    let fits = |&&(scale, _): &&(u64, _)| scale == 1 || value > 0 && value.is_multiple_of(scale);
    units.iter().find(fits).map(|(scale, names)| format!("{}{}", value / scale, names[0])).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_has_numbers_with_units() {
        let times = ["1.5s", " 2 MS ", "3µs", "1m30s", "1 hour 1 ns", ".5us"].map(time);
        let nanos = [1_500_000_000, 2_000_000, 3_000, 90 * SECOND, 3_600 * SECOND + 1, 500];
        assert_eq!(times, nanos.map(|nanos| Some(Nanos(nanos))));
        assert_eq!(["", "s", "1", "-1s", "1.2.3s", "1e3s", "1KiB", "1s2", "9999999999h"].map(time), [None; 9]);
    }

    #[test]
    fn a_size_is_in_powers_of_two() {
        assert_eq!(["7", "7B", "64m", "64 MB", "1.5KiB"].map(size), [7, 7, 64 << 20, 64 << 20, 1536].map(Some));
        assert_eq!(["", "k", "1ib", "1k1", "1s", "-1", "99999999999g"].map(size), [None; 7]);
    }

    #[test]
    fn what_is_shown_reads_back() {
        assert_eq!([0, 1000, 3 << 20].map(show_size), ["0", "1000", "3m"]);
        assert_eq!([1, 10_000_000, 60 * SECOND].map(Nanos).map(show_time), ["1ns", "10ms", "60s"]);
    }
}
