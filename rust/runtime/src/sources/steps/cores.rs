//! How many cores the process may use, and how busy they have been.

use std::sync::LazyLock;

use evtrace_format::{Cores, Nanos};

use crate::clock;
use crate::kernel::Quota;

/// The unit of `/proc/stat`, on every Linux for x86-64 and AArch64.
const TICK: Nanos = Nanos::millis(10);

pub(super) fn now() -> Cores {
    static QUOTA: LazyLock<u32> = LazyLock::new(|| Quota::find().map_or(0, |it| (it.cores * 1000.0).round() as u32));
    let allowed = allowed();
    Cores {
        count: allowed.len() as u32,
        quota: *QUOTA,
        used: Nanos(clock::read(libc::CLOCK_PROCESS_CPUTIME_ID)),
        idle: idle(&std::fs::read_to_string("/proc/stat").unwrap_or_default(), &allowed),
    }
}

/// The numbers of the cores that the process may run on, in order.
fn allowed() -> Vec<usize> {
    // SAFETY: a set is plain data, for which zero is a value. The kernel writes no more than its size, and each
    // number that is looked up lies within it.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(libc::getpid(), size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect()
    }
}

/// A core that waits for a disk is idle too.
fn idle(statistics: &str, allowed: &[usize]) -> Nanos {
    let of_core = |line: &str| {
        let (core, times) = line.strip_prefix("cpu")?.split_once(' ')?;
        allowed.binary_search(&core.parse().ok()?).ok()?;
        times.split(' ').skip(3).take(2).map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()
    };
    Nanos(statistics.lines().filter_map(of_core).sum::<u64>() * TICK.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_allowed_cores_count() {
        let statistics =
            "cpu  9 9 9 999 99 9\ncpu0 1 2 3 400 5 6\ncpu1 1 2 3 70 8 6\ncpu2 1 2 3 20 2 6\nintr 4 5 6 7 8\n";
        assert_eq!(idle(statistics, &[1, 2]), Nanos::millis(1000));
    }
}
