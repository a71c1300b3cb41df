//! Numbers and times for people to read.

use evtrace_format::Nanos;

/// A quantity to three digits, in the first of the `units` that it reaches, or else in `least`.
fn scaled(quantity: u64, units: &[(f64, &str)], least: &str) -> String {
    let Some((scale, unit)) = units.iter().find(|(scale, _)| quantity as f64 >= scale * 0.9995) else {
        return format!("{quantity} {least}");
    };
    let value = quantity as f64 / scale;
    let decimals = [9.995, 99.95].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$} {unit}")
}

/// A time to three digits, as `12.3 ms`.
pub fn duration(Nanos(nanos): Nanos) -> String {
    scaled(nanos, &[(1e9, "s"), (1e6, "ms"), (1e3, "µs")], "ns")
}

/// A size to three digits, as `2.00 KiB`.
pub fn bytes(bytes: u64) -> String {
    scaled(
        bytes,
        &[(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")].map(|(bits, unit)| (2f64.powi(bits), unit)),
        "B",
    )
}

/// A share to one decimal.
pub fn percent(part: Nanos, whole: Nanos) -> String {
    format!("{:.1}%", 100.0 * part.0 as f64 / whole.0.max(1) as f64)
}

/// A number with its thousands apart.
pub fn number(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", number(value / 1000), value % 1000) }
}

/// A number of things, as in `1 wait` or `2,000 waits`.
pub fn count(value: u64, thing: &str) -> String {
    format!("{} {thing}{}", number(value), if value == 1 { "" } else { "s" })
}

/// A time on the trace's clock, as a date and time in UTC.
pub fn wall_time(time: Nanos, wall_offset: i64) -> String {
    let timestamp = jiff::Timestamp::from_nanosecond(i128::from(time.0) + i128::from(wall_offset));
    timestamp.map_or_else(|_| "?".into(), |timestamp| format!("{timestamp:.9}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_digits() {
        let shown = [0, 999, 1_000, 12_345, 999_499, 999_999, 1_234_567_890_000].map(|nanos| duration(Nanos(nanos)));
        assert_eq!(shown, ["0 ns", "999 ns", "1.00 µs", "12.3 µs", "999 µs", "1.00 ms", "1235 s"]);
    }

    #[test]
    fn counts_read_well() {
        assert_eq!([count(1, "wait"), count(1_002_003, "wait")], ["1 wait", "1,002,003 waits"]);
    }
}
