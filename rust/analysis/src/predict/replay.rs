//! Runs a program's scripts against each other, until the threads that count have got as much done as they did.

use std::iter::successors;

use foldhash::HashMap;

use super::agenda::{Counter, Watcher};
use super::gate::{Claim, Gate};
use super::program::Program;
use super::scheduler::{Due, Scheduler};
use super::script::{Action, Need, SHORTEST_SLEEP, Step};

/// The time is noted after each of so many equal parts of the progress.
pub const PARTS: usize = 5;

/// A replay ends early after this many times the steps of all scripts, or the recording's length. So threads that do
/// not count, and that the change lets race, do not make it long.
const MOST_ROUNDS: u64 = 8;

/// A longer cycle of threads that wait for each other is not looked for.
const LONGEST_CYCLE: usize = 32;

/// What a thread waits for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spent {
    Lock(u32),
    /// A thread of this group.
    Group(usize, Need),
    Clock,
}

/// What the threads of one group did, in nanoseconds.
#[derive(Clone, Default)]
pub struct Tally {
    pub marks: u64,
    pub running: f64,
    pub sleeping: f64,
    pub queued: f64,
    pub waits: HashMap<Spent, f64>,
}

#[derive(Default)]
pub struct Run {
    pub time: f64,
    /// Those of the threads that count.
    pub marks: u64,
    /// When each part was done.
    pub parts: Vec<f64>,
    /// The time on the cores.
    pub used: f64,
    pub groups: Vec<Tally>,
    /// For how long each lock had an exclusive owner.
    pub held: Vec<f64>,
}

/// What becomes of the work in a nest, as shares of it.
#[derive(Clone, Copy, PartialEq)]
pub struct Effect {
    pub kept: f64,
    /// This is done once the thread has left the nests that change.
    pub moved: f64,
}

impl Effect {
    pub const NONE: Self = Self { kept: 1.0, moved: 0.0 };
}

/// How far a thread has got with its step.
#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    Beginning,
    Running,
    Sleeping,
    Acting,
}

#[derive(Default)]
struct Runner {
    round: u64,
    step: usize,
    phase: Phase,
    /// When the step began, or its action.
    since: f64,
    /// The running and the sleeping of this step, and what has been moved to a later one.
    work: [f64; 2],
    moved: [f64; 2],
    awaits: Option<Spent>,
    steps: Counter,
}

impl Runner {
    fn plan(&mut self, step: &Step, effect: Effect) {
        for (part, time) in [step.running, step.sleeping].map(f64::from).into_iter().enumerate() {
            let due = if effect == Effect::NONE { std::mem::take(&mut self.moved[part]) } else { 0.0 };
            self.work[part] = time * effect.kept + due;
            self.moved[part] += time * effect.moved;
        }
    }
}

struct Replay<'a> {
    program: &'a Program,
    /// By nest.
    effects: &'a [Effect],
    limits_leads: bool,
    runners: Vec<Runner>,
    gates: Vec<Gate>,
    posts: Vec<Counter>,
    scheduler: Scheduler<'a>,
    goal: u64,
    steps_left: u64,
    run: Run,
}

/// Without `limits_leads`, a thread may get ever further ahead of those that it feeds.
pub fn run(program: &Program, effects: &[Effect], limits_leads: bool) -> Run {
    let (scripts, groups) = (&program.scripts, vec![Tally::default(); program.groups.len()]);
    let mut replay = Replay {
        program,
        effects,
        limits_leads,
        runners: scripts.iter().map(|_| Runner::default()).collect(),
        gates: program.locks.iter().map(|_| Gate::default()).collect(),
        posts: program.channels.iter().map(|_| Counter::default()).collect(),
        scheduler: Scheduler::new(&program.machine),
        goal: program.marks(),
        steps_left: MOST_ROUNDS * scripts.iter().map(|script| script.steps.len() as u64).sum::<u64>(),
        run: Run { groups, ..Run::default() },
    };
    let threads = (0..scripts.len() as u32).filter(|&thread| !scripts[thread as usize].steps.is_empty());
    threads.clone().for_each(|thread| replay.advance(thread));
    while !replay.is_over()
        && let Some(due) = replay.scheduler.next((MOST_ROUNDS * program.length.0) as f64)
    {
        match due {
            Due::Thread(thread) => replay.advance(thread),
            Due::Timeout(thread, steps) => replay.resume((thread, steps)),
            Due::Handoff(lock) => {
                let next = replay.gates[lock as usize].hand_over(&program.locks[lock as usize], replay.scheduler.now);
                replay.wake_first(lock);
                next.into_iter().for_each(|thread| replay.advance(thread));
            }
        }
    }
    threads.for_each(|thread| replay.end_wait(thread));
    Run {
        time: replay.scheduler.now,
        used: replay.scheduler.used,
        held: replay.gates.iter().map(|gate| gate.held).collect(),
        ..replay.run
    }
}

impl Replay<'_> {
    fn is_over(&self) -> bool {
        self.run.marks >= self.goal || self.steps_left == 0
    }

    /// Lets a thread go on until it needs time, or another thread.
    fn advance(&mut self, thread: u32) {
        let script = &self.program.scripts[thread as usize];
        while !self.is_over() {
            let (runner, now) = (&mut self.runners[thread as usize], self.scheduler.now);
            let (step, tally) = (&script.steps[runner.step], &mut self.run.groups[script.group]);
            let effect = self.effects[step.nest as usize];
            if let Phase::Beginning = runner.phase {
                runner.plan(step, effect);
            }
            let [running, sleeping] = runner.work;
            // A moment off the cores is no sleep from which the thread has to wake.
            let work = running + if sleeping < SHORTEST_SLEEP.0 as f64 { sleeping } else { 0.0 };
            match runner.phase {
                Phase::Beginning => {
                    (runner.phase, runner.since) = (Phase::Running, now);
                    if work > 0.0 {
                        return self.scheduler.compute(thread, script.is_virtual, work);
                    }
                }
                Phase::Running => {
                    runner.phase = Phase::Sleeping;
                    let rest = running + sleeping - work;
                    let latency = if effect.kept > 0.0 { f64::from(step.waking) } else { 0.0 };
                    if rest + latency >= 1.0 {
                        return self.wake_at(now + rest, thread, Due::Thread(thread), latency);
                    }
                }
                Phase::Sleeping => {
                    (tally.running, tally.sleeping) = (tally.running + running, tally.sleeping + sleeping);
                    tally.queued += now - runner.since - running - sleeping;
                    (runner.phase, runner.since) = (Phase::Acting, now);
                    self.runners[thread as usize].awaits = self.act(thread, step);
                    if self.runners[thread as usize].awaits.is_some() {
                        return;
                    }
                }
                Phase::Acting => self.complete(thread),
            }
        }
    }

    /// Returns what the thread must wait for, if anything.
    fn act(&mut self, thread: u32, step: &Step) -> Option<Spent> {
        let (program, runner, now) = (self.program, &self.runners[thread as usize], self.scheduler.now);
        let (round, watcher) = (runner.round, (thread, runner.steps.count));
        let spent = match step.action {
            Action::Await { need: Need::Lead, .. } if !self.limits_leads => return None,
            Action::Nothing => return None,
            Action::Take { lock, permits, queued } => return self.take(lock, (thread, permits), queued),
            Action::Give { lock, permits } => {
                self.gates[lock as usize].leave((thread, permits), now);
                self.wake_first(lock);
                return None;
            }
            Action::Post { channel } => {
                self.posts[channel as usize].raise().into_iter().for_each(|watcher| self.resume(watcher));
                return None;
            }
            Action::Clock(time) => {
                let time = round as f64 * program.scripts[thread as usize].length + time;
                return (time > now)
                    .then(|| self.wake_at(time, thread, Due::Thread(thread), 0.0))
                    .and(Some(Spent::Clock));
            }
            Action::Await { thread: other, place, need } => {
                let script = &program.scripts[other as usize];
                self.runners[other as usize]
                    .steps
                    .watch(round * script.steps.len() as u64 + u64::from(place), watcher)?;
                if let Need::Turn(lock) = need { Spent::Lock(lock) } else { Spent::Group(script.group, need) }
            }
            Action::Receive { channel, count, thread: other } => {
                let posts = round * u64::from(program.channels[channel as usize]) + u64::from(count);
                self.posts[channel as usize].watch(posts, watcher)?;
                Spent::Group(program.scripts[other as usize].group, Need::Work)
            }
        };
        if step.patience > 0.0 {
            self.scheduler.ring_at(now + f64::from(step.patience), Due::Timeout(thread, watcher.1));
        }
        Some(spent)
    }

    fn take(&mut self, lock: u32, claim: Claim, queued: bool) -> Option<Spent> {
        let (gate, model) = (&self.gates[lock as usize], &self.program.locks[lock as usize]);
        if gate.admits(model, claim, !queued) || self.is_deadlock(claim.0, lock) {
            self.gates[lock as usize].enter(claim, self.scheduler.now);
            return None;
        }
        self.gates[lock as usize].queue(claim);
        self.wake_first(lock);
        Some(Spent::Lock(lock))
    }

    fn wake_at(&mut self, time: f64, thread: u32, due: Due, latency: f64) {
        self.scheduler.wake_at(time, due, self.program.scripts[thread as usize].is_virtual, latency);
    }

    fn wake_first(&mut self, lock: u32) {
        let model = &self.program.locks[lock as usize];
        if let Some(first) = self.gates[lock as usize].wakes(model) {
            self.wake_at(self.scheduler.now, first, Due::Handoff(lock), model.handoff);
        }
    }

    /// Ends a wait for another thread, unless that has been done.
    fn resume(&mut self, (thread, steps): Watcher) {
        let runner = &self.runners[thread as usize];
        if runner.steps.count == steps && runner.awaits.is_some() {
            self.end_wait(thread);
            self.wake_at(self.scheduler.now, thread, Due::Thread(thread), 0.0);
        }
    }

    /// Whether this wait would close a cycle. The program got through, in an order that a replay need not keep, so
    /// such a wait is left out.
    fn is_deadlock(&self, thread: u32, lock: u32) -> bool {
        let next = |&owner: &u32| match self.runners[owner as usize].awaits? {
            Spent::Lock(lock) => self.gates[lock as usize].owner(),
            _ => None,
        };
        successors(self.gates[lock as usize].owner(), next).take(LONGEST_CYCLE).any(|owner| owner == thread)
    }

    fn end_wait(&mut self, thread: u32) {
        let (runner, group) = (&mut self.runners[thread as usize], self.program.scripts[thread as usize].group);
        if let Some(spent) = runner.awaits.take() {
            *self.run.groups[group].waits.entry(spent).or_default() += self.scheduler.now - runner.since;
        }
    }

    fn complete(&mut self, thread: u32) {
        self.end_wait(thread);
        let (runner, script) = (&mut self.runners[thread as usize], &self.program.scripts[thread as usize]);
        if script.steps[runner.step].is_mark {
            self.run.groups[script.group].marks += 1;
            self.run.marks += u64::from(self.program.groups[script.group].counts);
            if self.run.marks * PARTS as u64 >= self.goal * (self.run.parts.len() as u64 + 1) {
                self.run.parts.push(self.scheduler.now);
            }
        }
        (runner.phase, runner.step) = (Phase::Beginning, (runner.step + 1) % script.steps.len());
        runner.round += u64::from(runner.step == 0);
        self.steps_left -= 1;
        runner.steps.raise().into_iter().for_each(|watcher| self.resume(watcher));
    }
}
