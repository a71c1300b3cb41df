//! What the kernel tells any process about its time on the cores.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use evtrace_format::Nanos;

use crate::clock;

/// The kernel's number for a thread of this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tid(i32);

/// How a thread has spent its life so far. It was off the cores by its own choice for the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ThreadTimes {
    /// On a core.
    pub running: Nanos,
    /// Ready, and waiting for a core. A wait counts once it is over.
    pub queued: Nanos,
}

impl Tid {
    pub fn current() -> Self {
        // SAFETY: `gettid` takes no arguments and cannot fail. glibc has no wrapper for it before 2.30.
        Self(unsafe { libc::syscall(libc::SYS_gettid) } as i32)
    }

    /// Zero if the thread has ended.
    pub fn running(self) -> Nanos {
        // The id of a thread's clock, as `MAKE_THREAD_CPUCLOCK` in the kernel's posix-timers makes it.
        Nanos(clock::read(!self.0 << 3 | 6))
    }

    /// `None` if the thread has ended, or the kernel keeps no such figures. It takes about 10 µs.
    pub fn times(self) -> Option<ThreadTimes> {
        let mut text = [0; 64];
        let length = File::open(format!("/proc/self/task/{}/schedstat", self.0)).ok()?.read(&mut text).ok()?;
        let mut numbers = str::from_utf8(&text[..length]).ok()?.split_whitespace().map(str::parse::<u64>);
        // The file's own run time lags by up to a tick. With no statistics, it says that the thread has never run.
        let (queued, slices) = (numbers.nth(1)?.ok()?, numbers.next()?.ok()?);
        (slices > 0).then(|| ThreadTimes { running: self.running(), queued: Nanos(queued) })
    }
}

/// The tightest limit on CPU time among the control groups of this process.
#[derive(Debug, PartialEq)]
pub(crate) struct Quota {
    /// How many cores' worth of time it allows.
    pub cores: f64,
    statistics: PathBuf,
}

impl Quota {
    pub fn find() -> Option<Self> {
        Self::among(&text_of("/proc/self/cgroup".as_ref())?, &text_of("/proc/self/mountinfo".as_ref())?)
    }

    fn among(groups: &str, mounts: &str) -> Option<Self> {
        let places = mounts.lines().filter_map(|mount| group_folder(mount, groups));
        let levels = places.flat_map(|(top, folder)| {
            Vec::from_iter(folder.ancestors().take_while(|level| level.starts_with(&top)).filter_map(Self::of))
        });
        levels.min_by(|one, other| one.cores.total_cmp(&other.cores))
    }

    fn of(folder: &Path) -> Option<Self> {
        let version_1 =
            || Some(text_of(&folder.join("cpu.cfs_quota_us"))? + &text_of(&folder.join("cpu.cfs_period_us"))?);
        let text = text_of(&folder.join("cpu.max")).or_else(version_1)?;
        // No limit is written as "max" or as -1.
        let mut numbers = text.split_whitespace().map(|word| word.parse::<u64>().ok().filter(|&number| number > 0));
        let (quota, period) = (numbers.next()??, numbers.next()??);
        Some(Self { cores: quota as f64 / period as f64, statistics: folder.join("cpu.stat") })
    }

    /// For how long the quota has stopped the group so far, summed over the cores.
    pub fn throttled(&self) -> Option<Nanos> {
        text_of(&self.statistics)?.lines().find_map(|line| match line.split_once(' ')? {
            ("throttled_usec", micros) => micros.parse().ok().map(Nanos::micros),
            ("throttled_time", nanos) => nanos.parse().ok().map(Nanos),
            _ => None,
        })
    }
}

fn text_of(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// For a line of `mountinfo` that mounts the CPU controller: where, and the folder of this process's group.
fn group_folder(mount: &str, groups: &str) -> Option<(PathBuf, PathBuf)> {
    let (places, file_system) = mount.split_once(" - ")?;
    let has_cpu = |list: &str| list.split(',').any(|word| word == "cpu");
    let is_unified = match Vec::from_iter(file_system.split(' '))[..] {
        ["cgroup2", ..] => true,
        ["cgroup", _, options] if has_cpu(options) => false,
        _ => return None,
    };
    let group = groups.lines().find_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        (if is_unified { controllers.is_empty() } else { has_cpu(controllers) }).then_some(Path::new(group))
    })?;
    let mut places = places.split(' ').skip(3);
    let (root, top) = (places.next()?, Path::new(places.next()?));
    // A container may be shown only its own group, at the top.
    Some((top.into(), top.join(group.strip_prefix(root).unwrap_or("".as_ref()))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quota(files: &[(&str, &str)], groups: &str, root: &str, file_system: &str) -> Option<(f64, Option<Nanos>)> {
        let top = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = top.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let mounts =
            format!("1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 {root} {} rw - {file_system}", top.path().display());
        Quota::among(groups, &mounts).map(|quota| (quota.cores, quota.throttled()))
    }

    #[test]
    fn the_tightest_group_above_the_process_counts() {
        let files = [
            ("pod/cpu.max", "150000 100000\n"),
            ("pod/cpu.stat", "nr_throttled 3\nthrottled_usec 70\n"),
            ("pod/box/cpu.max", "max 100000\n"),
            ("other/cpu.max", "1000 100000\n"),
        ];
        assert_eq!(quota(&files, "0::/pod/box\n", "/", "cgroup2 cgroup2 rw"), Some((1.5, Some(Nanos(70_000)))));
        assert_eq!(quota(&files, "0::/\n", "/", "cgroup2 cgroup2 rw"), None);
    }

    #[test]
    fn a_container_of_the_first_version_sees_its_group_at_the_top() {
        let mut files =
            [("cpu.cfs_quota_us", "50000\n"), ("cpu.cfs_period_us", "100000\n"), ("cpu.stat", "throttled_time 9\n")];
        let (groups, file_system) = ("3:cpuset:/x\n2:cpu,cpuacct:/docker/a\n", "cgroup cgroup rw,cpu,cpuacct");
        assert_eq!(quota(&files, groups, "/docker/a", file_system), Some((0.5, Some(Nanos(9)))));
        files[0].1 = "-1\n";
        assert_eq!(quota(&files, groups, "/docker/a", file_system), None);
    }

    #[test]
    fn a_thread_that_sleeps_is_neither_running_nor_queued() {
        let (thread, start) = (Tid::current(), clock::now());
        let before = thread.times().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
        let after = thread.times().unwrap();
        let ready = (after.running - before.running) + (after.queued - before.queued);
        assert!(after.running > before.running && ready + Nanos::millis(15) <= clock::now() - start);
    }
}
