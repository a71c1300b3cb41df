//! How settings are spelled.

use evtrace_format::Nanos;

use super::ConfigError;

/// Splits `key=value,...` into lower-case keys and their values. A value may be in quotes.
pub(super) fn pairs(list: &str) -> Result<Vec<(String, Option<&str>)>, ConfigError> {
    let mut pairs = Vec::new();
    let mut rest = list;
    while !rest.is_empty() {
        let (key, after_key) = rest.split_at(rest.find(['=', ',']).unwrap_or(rest.len()));
        let key = key.trim().to_lowercase();
        let value;
        (value, rest) = match after_key.strip_prefix('=') {
            Some(text) => split_value(&key, text.trim_start()).map(|(value, rest)| (Some(value), rest))?,
            None => (None, after_key),
        };
        rest = rest.strip_prefix(',').unwrap_or(rest);
        if !key.is_empty() || value.is_some() {
            pairs.push((key, value));
        }
    }
    Ok(pairs)
}

/// The value at the start of `text`, and the rest from the comma that follows it.
fn split_value<'a>(key: &str, text: &'a str) -> Result<(&'a str, &'a str), ConfigError> {
    let Some(quote) = text.chars().next().filter(|&first| is_quote(first)) else {
        let (value, rest) = text.split_at(text.find(',').unwrap_or(text.len()));
        return Ok((value.trim_end(), rest));
    };
    match text[1..].split_once(quote).map(|(value, rest)| (value, rest.trim_start())) {
        Some((value, rest)) if rest.is_empty() || rest.starts_with(',') => Ok((value, rest)),
        _ => Err(ConfigError(format!("the value of {key:?} must end with the quote ({quote}) that it starts with"))),
    }
}

fn is_quote(character: char) -> bool {
    matches!(character, '"' | '\'')
}

/// Turns `jcmd`'s `key=value key=value` into a comma-separated list.
///
/// A space separates settings only before a `key=`, since `jcmd` loses the shell's quotes around a
/// file name that has spaces.
pub fn words_to_list(words: &str) -> String {
    let mut list = String::new();
    let mut open_quote = None;
    for (index, character) in words.char_indices() {
        let before = list.trim_end();
        if open_quote == Some(character) {
            open_quote = None;
        } else if open_quote.is_none() && is_quote(character) && before.ends_with('=') {
            open_quote = Some(character);
        } else if open_quote.is_none() && character.is_whitespace() && !before.ends_with('=') {
            let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            if words[index..].split_once('=').is_some_and(|(key, _)| is_key(key.trim())) {
                list.push(',');
            }
        }
        list.push(character);
    }
    list
}

const UNITS: [(&str, u32); 4] = [("g", 30), ("m", 20), ("k", 10), ("", 0)];

fn quantity(text: &str) -> Option<(u64, &str)> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim()))
}

/// Reads a lower-case size such as `64m`, `64 mb` or `1gib`.
pub(super) fn size(text: &str) -> Option<u64> {
    let (number, unit) = quantity(text)?;
    let unit = unit.strip_suffix("ib").filter(|rest| !rest.is_empty()).or(unit.strip_suffix('b')).unwrap_or(unit);
    let (_, shift) = UNITS.iter().find(|(name, _)| *name == unit)?;
    number.checked_mul(1 << shift)
}

pub(super) fn show_size(bytes: u64) -> String {
    let fits = |&(_, shift): &(&str, u32)| bytes > 0 && bytes.trailing_zeros() >= shift;
    let (unit, shift) = UNITS.into_iter().find(fits).unwrap_or(("", 0));
    format!("{}{unit}", bytes >> shift)
}

const TIME_UNITS: [(&str, u64); 5] = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000), ("µs", 1_000), ("ns", 1)];

/// Reads a lower-case time such as `10ms` or `500 us`.
pub(super) fn time(text: &str) -> Option<Nanos> {
    let (number, unit) = quantity(text)?;
    number.checked_mul(TIME_UNITS.iter().find(|(name, _)| *name == unit)?.1).map(Nanos)
}

pub(super) fn show_time(Nanos(nanos): Nanos) -> String {
    let (unit, scale) = TIME_UNITS.into_iter().find(|&(_, scale)| nanos.is_multiple_of(scale)).unwrap_or(("ns", 1));
    format!("{}{unit}", nanos / scale)
}

/// Expands the codes in a file name, in one pass. Any other `%` stays as it is.
pub(super) fn expand(pattern: &str, pid: &str, time: &str) -> String {
    pattern.split("%%").map(|part| part.replace("%p", pid).replace("%t", time)).collect::<Vec<_>>().join("%")
}
