//! The cores that a program's threads share, and what else runs on them.

use evtrace_format::{Cores, Nanos};

use super::log::Log;
use super::script::Script;

/// On cores that are idle for more than this share of the time, a thread that is ready soon runs.
const ROOMY: f64 = 0.25;

/// No more threads without a script are replayed than this, for each core.
const MOST_OTHERS: f64 = 16.0;

/// No machine has more, so a trace that says otherwise is wrong.
const MOST_CORES: u32 = 8192;

/// The time slice of Linux, roughly, in nanoseconds.
pub const SLICE: f64 = 3e6;

pub struct Machine {
    pub cores: usize,
    /// How many cores' worth of time the process may use, if that is fewer.
    pub quota: Option<f64>,
    /// How many threads without a script are ready, on average: the JVM's own, those that take no lock, and those of
    /// other processes. They stay as they are.
    pub others: f64,
    /// For how long a thread keeps its core while others are ready.
    pub slice: f64,
}

impl Machine {
    pub fn new(log: &Log, scripts: &[Script]) -> Self {
        let known = log.cores.last().filter(|(_, cores)| (1..=MOST_CORES).contains(&cores.count));
        let Some(&(_, Cores { count, quota, .. })) = known else {
            return Self { cores: MOST_CORES as usize, quota: None, others: 0.0, slice: SLICE };
        };
        let (cores, quota) = (f64::from(count), f64::from(quota) / 1000.0);
        let quota = (quota > 0.0 && quota < cores).then_some(quota);
        let busy = busy(log, quota.is_some()).unwrap_or_default();
        let scripted = scripts.iter().flat_map(|script| &script.steps).map(|step| f64::from(step.running)).sum::<f64>();
        let unscripted = (busy - scripted / (log.range.end - log.range.start).0.max(1) as f64).max(0.0);
        // The kernel is fair, so those threads wait for a core about as much as the others do.
        let crowding = if busy < cores * (1.0 - ROOMY) { 1.0 } else { crowding(log) };
        Self { cores: count as usize, quota, others: (unscripted * crowding).min(MOST_OTHERS * cores), slice: SLICE }
    }

    /// How many threads can run at once, on average.
    pub fn capacity(&self) -> f64 {
        self.quota.unwrap_or(self.cores as f64)
    }

    /// As many as the JDK has by default.
    pub fn carriers(&self) -> usize {
        self.capacity().ceil() as usize
    }
}

/// How many cores were in use in the time range. Other processes take nothing from a quota.
fn busy(log: &Log, has_quota: bool) -> Option<f64> {
    let first = log.cores.partition_point(|&(time, _)| time < log.range.start);
    let last = log.cores.partition_point(|&(time, _)| time <= log.range.end);
    let within = if last >= first + 2 { &log.cores[first..last] } else { &log.cores };
    let ((start, before), (end, after)) = within.first().zip(within.last()).filter(|(first, last)| first.0 < last.0)?;
    let rate = |time: Nanos| time.0 as f64 / (*end - *start).0 as f64;
    let own = rate(after.used - before.used);
    let all = f64::from(after.count) - rate(after.idle - before.idle);
    Some(if has_quota || after.idle == Nanos::ZERO { own } else { all.max(own) })
}

/// For how long threads were ready, for each unit of time in which they ran.
fn crowding(log: &Log) -> f64 {
    let sum = |spans: &[std::ops::Range<Nanos>]| spans.iter().map(|it| (it.end - it.start).0 as f64).sum::<f64>();
    let (running, queued) =
        log.lives.values().fold((1.0, 0.0), |all, life| (all.0 + sum(&life.running), all.1 + sum(&life.queued)));
    1.0 + queued / running
}
