//! Shows on a terminal how much of a long trace has been read.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use evtrace_text::bytes;

/// A trace that is read sooner than this shows no progress.
const QUIET: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

/// A reader that keeps one line of `screen` up to date, and clears it when it is dropped.
pub struct Progress<R, W: Write> {
    input: R,
    screen: W,
    size: Option<u64>,
    read: u64,
    next: Instant,
    shown: bool,
}

impl<R, W: Write> Progress<R, W> {
    pub fn new(input: R, size: Option<u64>, screen: W) -> Self {
        Self { input, screen, size, read: 0, next: Instant::now() + QUIET, shown: false }
    }
}

impl<R: Read, W: Write> Read for Progress<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.read += count as u64;
        if Instant::now() >= self.next {
            let of_size = |size: u64| format!(" of {} ({}%)", bytes(size), self.read * 100 / size);
            // A file that is still being written outgrows its size.
            let share = self.size.filter(|&size| size >= self.read.max(1)).map(of_size).unwrap_or_default();
            let _ = write!(self.screen, "\r\x1b[Kevtrace: read {}{share}", bytes(self.read));
            (self.next, self.shown) = (Instant::now() + REFRESH, true);
        }
        Ok(count)
    }
}

impl<R, W: Write> Drop for Progress<R, W> {
    fn drop(&mut self) {
        if self.shown {
            let _ = write!(self.screen, "\r\x1b[K");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen_after_reading(size: Option<u64>, due: bool) -> String {
        let mut screen = Vec::new();
        let mut progress = Progress::new(io::repeat(0), size, &mut screen);
        progress.next = if due { Instant::now() } else { Instant::now() + Duration::from_secs(3600) };
        progress.read_exact(&mut [0; 2048]).unwrap();
        drop(progress);
        String::from_utf8(screen).unwrap()
    }

    #[test]
    fn a_slow_read_shows_a_line_and_clears_it() {
        assert_eq!(screen_after_reading(Some(8192), true), "\r\x1b[Kevtrace: read 2.00 KiB of 8.00 KiB (25%)\r\x1b[K");
        assert_eq!(screen_after_reading(Some(0), true), "\r\x1b[Kevtrace: read 2.00 KiB\r\x1b[K");
        assert_eq!(screen_after_reading(Some(8192), false), "");
    }
}
