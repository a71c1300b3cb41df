//! Shows one text after another: on a terminal in the same place, and otherwise one below the other.

use std::io::{self, Write};

use terminal_size::{Height, terminal_size_of};

pub fn show(text: &str, out: &mut dyn Write) -> io::Result<()> {
    let can_move = std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    match terminal_size_of(io::stdout()).filter(|_| can_move) {
        Some((_, Height(height))) => out.write_all(in_place(text, height.into()).as_bytes())?,
        None => writeln!(out, "{text}")?,
    }
    out.flush()
}

/// Overwrites the screen, which does not flicker as clearing it would. Lines do not wrap meanwhile, and the last row
/// stays free for the cursor. The terminal is left as it was, so the command can be killed at any time.
fn in_place(text: &str, height: usize) -> String {
    let lines = text.lines().take(height.saturating_sub(1).max(1)).map(|line| format!("\x1b[K{line}\n"));
    format!("\x1b[H\x1b[?7l{}\x1b[J\x1b[?7h", String::from_iter(lines))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_frame_never_scrolls() {
        assert_eq!(super::in_place("a\nb\nc\n", 3), "\x1b[H\x1b[?7l\x1b[Ka\n\x1b[Kb\n\x1b[J\x1b[?7h");
    }
}
