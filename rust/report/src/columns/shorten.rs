//! Makes names narrower.

use unicode_width::UnicodeWidthStr;

/// Turns `p.q.Cache.get(Cache.java:42)` into `Cache.get:42`, wherever it stands in `text`.
pub fn abbreviate(text: &str) -> String {
    text.split_inclusive([' ', ';']).map(|word| without_file(without_package(word))).collect()
}

fn without_package(word: &str) -> &str {
    let is_package = |part: &str| part.starts_with(char::is_lowercase) && part.chars().all(char::is_alphanumeric);
    let mut rest = word;
    while let Some((_, after)) = rest.split_once('.').filter(|(part, _)| is_package(part)) {
        rest = after;
    }
    if rest.starts_with(char::is_uppercase) { rest } else { word }
}

fn without_file(word: &str) -> String {
    let short = word.split_once('(').and_then(|(method, rest)| {
        let (place, after) = rest.split_once(')')?;
        Some(format!("{method}:{}{after}", place.split_once(':')?.1))
    });
    short.unwrap_or_else(|| word.into())
}

/// Cuts out the middle, but mostly keeps the end: that has the class and method of a name, and the top of a stack.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let bounds = || text.char_indices().map(|(index, _)| index);
    let head = bounds().map(|end| &text[..end]).take_while(|head| head.width() <= width / 5).last().unwrap_or("");
    let tails = bounds().rev().map(|start| &text[start..]);
    format!("{head}…{}", tails.take_while(|tail| head.width() + 1 + tail.width() <= width).last().unwrap_or(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_packages_and_files_go() {
        assert_eq!(
            abbreviate("  doing p.q2.A$B.f(A.java:7) in java.net.Socket.read: 5%"),
            "  doing A$B.f:7 in Socket.read: 5%"
        );
        assert_eq!(abbreviate("[truncated];p.A.f:1;p.B.g:2"), "[truncated];A.f:1;B.g:2");
        for name in ["App (pid 1, a/app.evt)", "http.worker-1", "A.f(Unknown Source)", "A.f(A.java)", ""] {
            assert_eq!(abbreviate(name), name);
        }
    }
}
