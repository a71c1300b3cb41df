//! How settings are spelled.

use super::ConfigError;
use crate::clock;

/// One item of a list.
pub(super) struct Setting<'a> {
    /// In lower case.
    pub key: String,
    value: Option<String>,
    /// All of it, as it stands in the list.
    pub given: &'a str,
}

/// Splits `key=value,...` into lower-case keys and their values. A value may be in quotes, within which
/// two of their kind stand for one.
pub(super) fn pairs(list: &str) -> Result<Vec<(String, Option<String>)>, ConfigError> {
    Ok(settings(list)?.into_iter().map(|setting| (setting.key, setting.value)).collect())
}

pub(super) fn settings(list: &str) -> Result<Vec<Setting<'_>>, ConfigError> {
    let mut settings = Vec::new();
    let mut rest = list;
    while !rest.is_empty() {
        let start = rest;
        let (key, after_key) = rest.split_at(rest.find(['=', ',']).unwrap_or(rest.len()));
        let key = key.trim().to_lowercase();
        let value;
        (value, rest) = match after_key.strip_prefix('=') {
            Some(text) => split_value(&key, text.trim_start()).map(|(value, rest)| (Some(value), rest))?,
            None => (None, after_key),
        };
        let given = &start[..start.len() - rest.len()];
        rest = rest.strip_prefix(',').unwrap_or(rest);
        if !key.is_empty() || value.is_some() {
            settings.push(Setting { key, value, given });
        }
    }
    Ok(settings)
}

/// The value at the start of `text`, and the rest from the comma that follows it.
fn split_value<'a>(key: &str, text: &'a str) -> Result<(String, &'a str), ConfigError> {
    let Some(quote) = text.chars().next().filter(|&first| is_quote(first)) else {
        let (value, rest) = text.split_at(text.find(',').unwrap_or(text.len()));
        return Ok((value.trim_end().into(), rest));
    };
    let (mut parts, mut rest) = (Vec::new(), text);
    while let Some((part, after)) = rest.strip_prefix(quote).and_then(|rest| rest.split_once(quote)) {
        parts.push(part);
        rest = after;
    }
    match rest.trim_start() {
        rest if rest.is_empty() || rest.starts_with(',') => Ok((parts.join(&text[..1]), rest)),
        _ => Err(ConfigError(format!("the value of {key:?} must end with the quote ({quote}) that it starts with"))),
    }
}

/// The item of a list that gives `key` exactly this value. It has a `"` only if the value has.
pub fn setting(key: &str, value: &str) -> String {
    match value.contains(|it: char| it == ',' || it.is_whitespace() || is_quote(it)) {
        true => format!("{key}='{}'", value.replace('\'', "''")),
        false => format!("{key}={value}"),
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
    let (mut open_quote, mut just_closed) = (None, None);
    for (index, character) in words.char_indices() {
        let before = list.trim_end();
        let is_doubled = just_closed.take() == Some(character);
        if open_quote == Some(character) {
            just_closed = open_quote.take();
        } else if is_doubled || open_quote.is_none() && is_quote(character) && before.ends_with('=') {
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

/// Expands `%p`, `%t` and `%%` in a file name, in one pass. Any other `%` stays as it is.
pub fn expand(pattern: &str, pid: u32) -> String {
    let (pid, time) = (pid.to_string(), clock::timestamp());
    pattern.split("%%").map(|part| part.replace("%p", &pid).replace("%t", &time)).collect::<Vec<_>>().join("%")
}
