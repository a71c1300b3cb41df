//! Time and the cores in a replay.
//!
//! Threads take turns on the cores, a slice at a time, and one that has just woken goes first. A virtual thread needs a
//! carrier too, and keeps that until it waits. Once a quota is used up, all stand still until its next period.

use std::collections::VecDeque;

use super::agenda::Agenda;
use super::machine::Machine;

/// The period of a quota, by default. All times are in nanoseconds.
const PERIOD: f64 = 100e6;

/// What is to happen.
#[derive(Clone, Copy)]
pub enum Due {
    /// This thread goes on.
    Thread(u32),
    /// The first waiter for this lock tries to take it.
    Handoff(u32),
    /// This thread gives up the wait that it began after so many steps, if that goes on.
    Timeout(u32, u64),
}

#[derive(Clone, Copy)]
enum Purpose {
    Scripted {
        due: Due,
        is_virtual: bool,
    },
    /// A thread without a script, which is ready for this share of the time.
    Other(f64),
}

#[derive(Clone, Copy)]
struct Job {
    purpose: Purpose,
    /// What is left of it.
    work: f64,
}

enum Alarm {
    /// With the time that it takes to get going on an idle core.
    Wake(Job, f64),
    /// A job leaves its core, or has done its work there. Its slice ends at this time.
    Stop(Job, f64),
    Ring(Due),
}

pub struct Scheduler<'a> {
    machine: &'a Machine,
    pub now: f64,
    /// The time on the cores so far.
    pub used: f64,
    alarms: Agenda<Alarm>,
    busy: usize,
    mounted: usize,
    /// The jobs that wait for a core: those that have just woken, and the others. Each of those has the time by which
    /// it would have had its turn if nobody went first.
    woken: VecDeque<Job>,
    preempted: VecDeque<(Job, f64)>,
    unmounted: VecDeque<Job>,
    /// The job whose work is done, and whose thread may have more for the same core until this time.
    current: Option<(Job, f64)>,
    /// The number of the quota's period, and the time that has been charged to that and later ones.
    charged: (f64, f64),
}

impl Job {
    fn is_virtual(&self) -> bool {
        matches!(self.purpose, Purpose::Scripted { is_virtual: true, .. })
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let (now, used, alarms, busy, mounted, woken, preempted, unmounted, current, charged) = Default::default();
        let mut scheduler =
            Self { machine, now, used, alarms, busy, mounted, woken, preempted, unmounted, current, charged };
        for other in 0..machine.others.ceil() as usize {
            let share = (machine.others - other as f64).min(1.0);
            scheduler.admit(Job { purpose: Purpose::Other(share), work: share * machine.slice });
        }
        scheduler
    }

    /// A thread that has just been let go on keeps its core.
    pub fn compute(&mut self, thread: u32, is_virtual: bool, work: f64) {
        let job = Job { purpose: Purpose::Scripted { due: Due::Thread(thread), is_virtual }, work };
        match self.current.take() {
            Some((_, slice_end)) => self.run(job, slice_end),
            None => self.admit(job),
        }
    }

    /// `due` needs a core. Even if one is free at `time`, it takes `latency` to get going.
    pub fn wake_at(&mut self, time: f64, due: Due, is_virtual: bool, latency: f64) {
        self.alarms.add(time, Alarm::Wake(Job { purpose: Purpose::Scripted { due, is_virtual }, work: 0.0 }, latency));
    }

    pub fn ring_at(&mut self, time: f64, due: Due) {
        self.alarms.add(time, Alarm::Ring(due));
    }

    /// Lets time pass until something happens, unless that is after `end`.
    pub fn next(&mut self, end: f64) -> Option<Due> {
        if let Some((job, _)) = self.current.take() {
            self.leave(job);
        }
        loop {
            self.dispatch();
            let alarm;
            (self.now, alarm) = self.alarms.take().filter(|&(time, _)| time <= end)?;
            match alarm {
                Alarm::Ring(due) => return Some(due),
                Alarm::Wake(job, latency) if latency > 0.0 && self.busy < self.machine.cores => {
                    self.alarms.add(self.now + latency, Alarm::Wake(job, 0.0));
                }
                Alarm::Wake(job, _) => self.admit(job),
                Alarm::Stop(job, _) if job.work > 0.0 => {
                    self.busy -= 1;
                    self.preempt(job);
                }
                Alarm::Stop(job @ Job { purpose: Purpose::Scripted { due, .. }, .. }, slice_end) => {
                    self.current = Some((job, slice_end));
                    return Some(due);
                }
                Alarm::Stop(job @ Job { purpose: Purpose::Other(share), .. }, _) => {
                    self.leave(job);
                    let job = Job { work: share * self.machine.slice, ..job };
                    match share < 1.0 {
                        true => self.alarms.add(self.now + (1.0 - share) * self.machine.slice, Alarm::Wake(job, 0.0)),
                        false => self.preempt(job),
                    }
                }
            }
        }
    }

    fn admit(&mut self, job: Job) {
        if job.is_virtual() { &mut self.unmounted } else { &mut self.woken }.push_back(job);
    }

    fn preempt(&mut self, job: Job) {
        let ahead = (self.woken.len() + self.preempted.len()) as f64;
        self.preempted.push_back((job, self.now + self.machine.slice * (1.0 + ahead / self.machine.cores as f64)));
    }

    fn take_ready(&mut self) -> Option<Job> {
        let is_overdue = self.preempted.front().is_some_and(|&(_, turn)| turn <= self.now);
        let woken = if is_overdue { None } else { self.woken.pop_front() };
        woken.or_else(|| Some(self.preempted.pop_front()?.0))
    }

    fn leave(&mut self, job: Job) {
        self.busy -= 1;
        self.mounted -= usize::from(job.is_virtual());
    }

    fn dispatch(&mut self) {
        while self.mounted < self.machine.carriers()
            && let Some(job) = self.unmounted.pop_front()
        {
            self.mounted += 1;
            self.woken.push_back(job);
        }
        while self.busy < self.machine.cores
            && let Some(job) = self.take_ready()
        {
            self.busy += 1;
            self.run(job, self.now + self.machine.slice);
        }
    }

    fn run(&mut self, job: Job, slice_end: f64) {
        let length = job.work.min((slice_end - self.now).max(0.0));
        let stopped = self.charge(length);
        self.used += length;
        self.alarms
            .add(self.now + stopped + length, Alarm::Stop(Job { work: job.work - length, ..job }, slice_end + stopped));
    }

    /// Says for how long the quota stops a job that is to run for this long.
    fn charge(&mut self, length: f64) -> f64 {
        let Some(allowed) = self.machine.quota.map(|quota| quota * PERIOD) else { return 0.0 };
        let period = (self.now / PERIOD).floor();
        let before = (self.charged.1 - (period - self.charged.0) * allowed).max(0.0);
        self.charged = (period, before + length);
        ((period + (before / allowed).floor()) * PERIOD - self.now).max(0.0)
    }
}
