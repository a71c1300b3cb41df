//! Patterns for names. They are no regular expressions, since Java's names are full of `.` and `$`.

use std::fmt;
use std::rc::Rc;

use evtrace_analysis::{Label, Test};
use evtrace_format::Catalog;

use crate::{spell, spell_frame};

/// Matches the names that contain it. `*` stands for any text, a `^` at the start for the name's
/// start, and a `$` at the end for its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(String);

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Pattern {
    /// Whether it matches `name`.
    fn matches(&self, name: &str) -> bool {
        let (at_start, rest) = self.0.strip_prefix('^').map_or((false, self.0.as_str()), |rest| (true, rest));
        let (at_end, rest) = rest.strip_suffix('$').map_or((false, rest), |rest| (true, rest));
        let mut parts = rest.split('*');
        let name = if at_start { parts.next().and_then(|first| name.strip_prefix(first)) } else { Some(name) };
        let name = name.and_then(|name| match at_end.then(|| parts.next_back()) {
            None => Some(name),
            Some(Some(last)) => name.strip_suffix(last),
            Some(None) => name.is_empty().then_some(name),
        });
        name.and_then(|name| parts.try_fold(name, |name, part| Some(name.split_once(part)?.1))).is_some()
    }

    /// Whether it matches a label. For a line, any of the ways in which reports spell one will do.
    pub fn matches_label(&self, label: &Label, catalog: &Catalog) -> bool {
        let is_spelled = |label: &Label| self.matches(&spell(label, catalog));
        let Label::Line(frame) = label else { return is_spelled(label) };
        is_spelled(&Label::method(frame.method, catalog))
            || self.matches(&spell_frame(label, catalog))
            || is_spelled(label)
    }

    /// A filter's test for what matches any of the patterns, if there are some.
    pub fn any(patterns: &[Self]) -> Option<Test> {
        let (all, is_none) = (patterns.to_vec(), patterns.is_empty());
        let test = move |label: &Label, catalog: &Catalog| all.iter().any(|each| each.matches_label(label, catalog));
        (!is_none).then(|| Rc::new(test) as Test)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_parts_unless_anchored() {
        let matches = |pattern: &str| Pattern::from(pattern).matches("p.Pool$Worker-12");
        for pattern in ["", "*", "Pool$W", "^p.", "-12$", "^p.Pool$Worker-12$", "p*W*2", "^p*12$", "^*$"] {
            assert!(matches(pattern), "{pattern}");
        }
        for pattern in ["pool", "^Pool", "-1$", "^p.Pool$", "W*P", "p.P..l", "^p.Pool$Worker-1*12$", "^$"] {
            assert!(!matches(pattern), "{pattern}");
        }
    }
}
