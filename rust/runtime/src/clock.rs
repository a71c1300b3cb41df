//! The trace's clock.

use evtrace_format::Nanos;

pub(crate) fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing, and that is all that the call touches.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The value that `System.nanoTime()` would return.
#[inline]
pub fn now() -> Nanos {
    Nanos(read(libc::CLOCK_MONOTONIC))
}

/// Added to [`now`], gives nanoseconds since 1970.
pub(crate) fn wall_offset() -> i64 {
    read(libc::CLOCK_REALTIME) as i64 - now().0 as i64
}

/// The local date and time, in a form that suits a file name.
pub(crate) fn timestamp() -> String {
    let seconds = (read(libc::CLOCK_REALTIME) / 1_000_000_000) as libc::time_t;
    // SAFETY: `tm` is plain data, for which zero is a value, and both pointers are valid for the call.
    let time = unsafe {
        let mut time: libc::tm = std::mem::zeroed();
        libc::localtime_r(&seconds, &mut time);
        time
    };
    let (year, month) = (time.tm_year + 1900, time.tm_mon + 1);
    format!("{year}-{month:02}-{:02}_{:02}-{:02}-{:02}", time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec)
}
