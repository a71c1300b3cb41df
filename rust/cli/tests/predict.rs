//! Predictions for made-up programs whose gains can be worked out by hand.

mod common;

use std::ops::Range;

use common::scene::Scene;
use common::{ODD_NAME, evtrace, report};
use evtrace_format::*;
use serde_json::Value;

/// Each program's length. Like all times here, it is in milliseconds.
const LENGTH: u64 = 6000;

/// A recording with `events=steps`. Whatever a thread is not said to do, it sleeps.
struct Program(Scene);

/// The numbers from zero up that leave room for a round of this period.
fn rounds(period: u64) -> impl Iterator<Item = (u64, u64)> {
    (0..(LENGTH - 100) / period).map(move |round| (round, 50 + round * period))
}

fn worker(number: u64) -> String {
    format!("worker-{number}")
}

impl Program {
    fn new(cores: u32, quota: u32) -> Self {
        let mut scene = Scene::lasting(LENGTH);
        scene.info.settings = "events=locks+waits+steps".into();
        scene.add(LENGTH, Body::Cores(Cores { count: cores, quota, ..Cores::default() }));
        Self(scene)
    }

    fn lock(&mut self, kind: LockKind, class: &str) -> LockId {
        let serial = self.0.define(Definition::text(class.into())).into();
        LockId(self.0.define(Definition::Lock(Lock { serial, kind, class: class.into(), name: String::new() })))
    }

    /// The thread comes at `came`, and holds the lock `p.<method>Lock` in `p.App.<method>`.
    fn hold(&mut self, thread: &str, method: &str, came: u64, time: Range<u64>) -> &mut Section {
        self.hold_of(&format!("p.{method}Lock"), thread, method, came, time)
    }

    fn hold_of(&mut self, lock: &str, thread: &str, method: &str, came: u64, time: Range<u64>) -> &mut Section {
        let kind = if lock.ends_with("Pool") { LockKind::Pool } else { LockKind::Lock };
        let (lock, (thread, stack)) = (self.lock(kind, lock), self.0.actor((thread, "p.App", method, 1)));
        let (wait, duration) = (WaitId(self.0.events.len() as u32), Nanos::millis(time.end - time.start));
        if came < time.start {
            self.0.add(came, Body::WaitBegin(WaitBegin { wait, lock, thread, stack, ..Default::default() }));
            self.0.add(time.start, Body::WaitEnd(WaitEnd { wait, outcome: Outcome::Acquired }));
        }
        self.0.add(time.end, Body::Hold(Hold { lock, thread, stack, duration, ..Hold::default() }));
        let section = Section { lock, thread, stack, duration, held: duration, count: 1, ..Section::default() };
        self.0.add(time.end, Body::Section(Section { handoff: Nanos(1), ..section }));
        let Some(Event { body: Body::Section(section), .. }) = self.0.events.last_mut() else { unreachable!() };
        section
    }

    fn wait(&mut self, thread: &str, blocker: &str, time: Range<u64>, waker: &str) {
        let [(thread, stack), (waker, waker_stack)] = [thread, waker].map(|it| self.0.actor((it, "p.App", "meet", 1)));
        let (lock, duration) = (self.lock(LockKind::Blocker, blocker), Nanos::millis(time.end - time.start));
        let (cause, outcome) = (Cause::Park, Outcome::Woken);
        self.0.add(time.end, Body::Wait(Wait { lock, thread, stack, duration, cause, outcome, waker, waker_stack }));
    }

    fn compute(&mut self, thread: &str, time: Range<u64>) {
        let (thread, running) = (self.0.define(Definition::text(thread.into())), Nanos::millis(time.end - time.start));
        self.0.add(time.end, Body::Ran(Ran { thread: thread.into(), duration: running, running, ..Ran::default() }));
    }

    /// Workers take turns to hold a lock for 10 ms in `store`, so that it is never free. `after` adds the rest of a
    /// round, which takes `away`.
    fn with_workers(mut self, count: u64, away: u64, after: impl Fn(&mut Self, &str, u64)) -> Self {
        for (round, start) in rounds(10) {
            let (thread, came) = (worker(round % count), start + 10 + away - 10 * count);
            self.hold(&thread, "store", if round < count { start } else { came }, start..start + 10);
            after(&mut self, &thread, start + 10);
        }
        self
    }

    fn run(&self, args: &str) -> common::Outcome {
        evtrace(format!("predict - {args}").trim_end(), &self.0.bytes())
    }

    fn json(&self, args: &str) -> Value {
        let outcome = self.run(format!("--format json {args}").trim_end());
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.stderr))
    }

    /// Checks the prediction for the workers to within 3%, and its range and limit.
    #[track_caller]
    fn check(&self, args: &str, expected: f64, limit: &str) -> Value {
        let answer = self.json(&format!("--thread ^worker {args}"));
        let [speedup, low, high] = ["speedup", "low", "high"].map(|field| answer[field].as_f64().unwrap());
        assert!(
            (speedup / expected - 1.0).abs() < 0.03 && (low..=high).contains(&expected),
            "not {expected}: {answer}"
        );
        assert!(answer["next_limit"].as_str().unwrap().contains(limit), "not {limit}: {answer}");
        answer
    }

    #[track_caller]
    fn refuses(&self, args: &str, status: i32, words: &str) {
        let outcome = self.run(args);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (status, ""), "{}", outcome.stderr);
        assert!(outcome.stderr.contains(words), "no {words:?} in {}", outcome.stderr);
    }
}

/// Four workers that are away for 20 ms in each round of 40.
fn plain() -> Program {
    Program::new(8, 0).with_workers(4, 20, |_, _, _| {})
}

const HALF: &str = "--shorten p.App.store=50%";

#[test]
fn the_lock_is_the_limit_until_the_workers_are() {
    plain().check("--shorten p.App.store=20%", 1.25, "the lock p.storeLock");
    plain().check(HALF, 40.0 / 25.0, "own work");
    plain().check("--shorten p.App.store=100%", 2.0, "own work");
    plain().check("--shorten p.App.store=0%", 1.0, "the lock");
    plain().check("--move p.App.store=100%", 40.0 / 30.0, "own work");
    plain().check("--move p.App.store=100% --shorten p.App.store=50%", 40.0 / 25.0, "own work");
}

#[test]
fn a_second_lock_for_which_nobody_waited_is_the_next_limit() {
    let program =
        Program::new(8, 0).with_workers(4, 8, |it, thread, end| _ = it.hold(thread, "log", end, end..end + 8));
    program.check(HALF, 1.25, "the lock p.logLock");
    program.check("--shorten p.App.store=50% --shorten p.App.log=50%", 2.0, "the lock p.storeLock");
    program.check("--shorten p.App.*o*=50%", 2.0, "the lock p.storeLock");
}

#[test]
fn a_pool_is_as_large_as_the_most_loans_at_once() {
    let mut program = Program::new(8, 0);
    for (round, start) in rounds(10) {
        for item in 0..2 {
            let (thread, came) = (worker(round % 4 * 2 + item), if round < 4 { start } else { start - 25 });
            program.hold_of("p.Pool", &thread, "store", came, start..start + 10).permits = 1;
        }
    }
    program.check(HALF, 2.0, "the lock p.Pool");
    program.refuses("--kind pool", 2, "only filters");
}

#[test]
fn permits_are_a_limit_and_read_locks_are_none() {
    let program = |has_writer: bool| {
        let mut program = Program::new(8, 0).with_workers(6, 16, |it, thread, end| {
            let section = it.hold(thread, "call", end, end..end + 16);
            (section.permits, section.taken) = (1, 2);
        });
        has_writer.then(|| program.hold("setup", "call", 1, 1..2));
        program
    };
    program(false).check(HALF, 1.25, "the lock p.callLock");
    program(true).check(HALF, 2.0, "the lock p.storeLock");
}

#[test]
fn cores_and_quotas_are_limits() {
    let program = |cores, quota| {
        Program::new(cores, quota).with_workers(4, 8, |it, thread, end| it.compute(thread, end..end + 8))
    };
    program(8, 0).check(HALF, 2.0, "the lock");
    program(8, 1000).check("--shorten p.App.store=100%", 1.25, "quota of 1 core");
    program(1, 0).check("--shorten p.App.store=100%", 1.25, "of 1 core");
}

#[test]
fn an_owner_that_is_blocked_passes_the_gain_on() {
    // The loader has the inner lock for 30 ms in each 40. The worker needs it for a moment in each of its rounds.
    let mut program = Program::new(8, 0);
    for (_, start) in rounds(40) {
        program.hold("loader", "store", start, start..start + 30);
        for (came, got) in [(start + 1, start + 30), (start + 36, start + 36)] {
            program.hold_of("p.storeLock", "worker-1", "look", came, got..got);
            program.hold("worker-1", "serve", came, came..got + if came == got { 5 } else { 6 });
        }
    }
    program.check(HALF, 40.0 / 25.0, "the lock p.storeLock");
}

#[test]
fn bystanders_gain_nothing_and_the_ranking_goes_by_gain() {
    let mut program = Program::new(8, 0).with_workers(2, 0, |_, _, _| {});
    for (round, start) in rounds(5) {
        program.hold(&format!("sweeper-{}", round % 9), ODD_NAME, start - 40, start..start + 5);
    }
    let places = |args| {
        let places = program.json(args)["places"].as_array().unwrap().clone();
        let half = |it: &Value| (it["gain"]["curve"][2]["speedup"].as_f64().unwrap() * 10.0).round();
        Vec::from_iter(places.iter().map(|it| (it["method"].as_str().unwrap()[6..].to_owned(), half(it))))
    };
    assert_eq!(places("--thread worker"), [("store".into(), 20.0), (ODD_NAME.into(), 10.0)]);
    assert_eq!(places("--thread sweeper --top 1"), [(ODD_NAME.into(), 20.0)]);
    assert!(!program.run("").stdout.contains('\u{1b}'));
}

#[test]
fn a_pool_that_never_idled_still_needs_its_clients() {
    // Three clients ask one thread for 10 ms, and then think for 14.
    let mut program = Program::new(8, 0);
    for (round, start) in rounds(10) {
        program.hold("pool", "store", start, start..start + 10);
        program.wait(&worker(round % 3), "java.util.concurrent.FutureTask", start - 6..start + 10, "pool");
    }
    program.check("--shorten p.App.store=10%", 10.0 / 9.0, "the pool of pool threads");
    program.check(HALF, 30.0 / 19.0, "own work");
}

#[test]
fn a_producer_cannot_leave_its_consumer_behind() {
    let program =
        Program::new(8, 0).with_workers(4, 0, |it, thread, end| it.wait("mailer", "p.Queue", end - 2..end, thread));
    let answer = program.check(HALF, 1.25, "the pace of the mailer threads");
    assert!(answer["high"].as_f64().unwrap() > 2.0, "the queue may have no bound: {answer}");
}

#[test]
fn outside_load_gains_only_shorter_waits() {
    // Every 50 ms, the source wakes three workers, who then wait for 0, 10 and 20 ms.
    let mut program = Program::new(8, 0);
    for (_, start) in rounds(50) {
        for (number, got) in [0, 1, 2].map(|number| (number, start + 10 * number)) {
            program.wait(&worker(number), "p.Queue", got - 40..start, "source");
            program.hold(&worker(number), "store", start, got..got + 10);
        }
    }
    let answer = program.check(HALF, 1.0, "the pace of the source threads");
    let left = answer["blocked_after_ns"].as_f64().unwrap() / answer["blocked_ns"].as_f64().unwrap();
    assert!(answer["outside_load"] == true && (left - 0.5).abs() < 0.02, "{answer}");
    assert!(program.run(HALF).stdout.contains("Throughput cannot rise"));
    common::assert_says(&program.0.bytes(), &["set from outside, by the pace of the source threads"]);
}

#[test]
fn a_thread_that_sleeps_until_a_deadline_gains_nothing() {
    let program = |is_paced: bool| {
        let (mut program, mut start) = (Program::new(8, 0), 50);
        for round in 0..190 {
            let length = 4 + round * 7 % 13;
            program.hold("worker", "store", start, start..start + length);
            start += if is_paced { 30 } else { length + 14 + round * 5 % 13 };
        }
        program
    };
    program(true).check(HALF, 1.0, "tasks are due");
    program(false).check(HALF, 1.2, "own work");
}

#[test]
fn a_thread_for_each_task_begins_when_its_client_asks() {
    let mut program = Program::new(8, 0);
    for (round, start) in rounds(30) {
        program.hold(&format!("task-{round}"), "store", start, start..start + 10);
        program.wait("worker", "java.util.concurrent.FutureTask", start - 1..start + 11, &format!("task-{round}"));
    }
    program.check(HALF, 1.2, "own work");
}

#[test]
fn merged_holds_count_for_what_they_stand_for() {
    let mut program = Program::new(8, 0);
    for (_, start) in rounds(10) {
        let section = program.hold("worker", "store", start, start..start + 1);
        (section.held, section.count) = (Nanos::millis(4), 100);
        program.compute("worker", start..start + 10);
    }
    program.check(HALF, 1.25, "own work");
    for event in &mut program.0.events {
        if let Body::Section(section) = &mut event.body {
            section.count = 4000;
        }
    }
    program.refuses(HALF, 1, "200,000 times a second");
}

#[test]
fn a_finding_has_its_gain_where_the_trace_allows_it() {
    let mut program = plain();
    common::assert_says(&program.0.bytes(), &["Halving those holds would give 1.6"]);
    let curve = report("--findings", &program.0.bytes())["findings"][0]["gain"]["curve"].clone();
    let tenths =
        |point: &Value| (point["percent"].as_f64().unwrap(), (point["speedup"].as_f64().unwrap() * 10.0).round());
    let points = Vec::from_iter(curve.as_array().unwrap().iter().map(tenths));
    assert_eq!(points, [(0.0, 10.0), (25.0, 13.0), (50.0, 16.0), (75.0, 18.0), (100.0, 20.0)]);

    program.0.info.settings = "events=locks".into();
    assert_eq!(report("--findings", &program.0.bytes())["findings"][0]["gain"], Value::Null);
    program.refuses(HALF, 1, "--events steps");
}

#[test]
fn what_cannot_carry_a_prediction_gets_no_number() {
    let mut program = plain();
    program.refuses("--shorten p.App.store=50% --to 300ms", 1, "too little happens");
    program.refuses("--thread nobody --format json", 1, "passes --thread");
    program.refuses("--shorten q.Other.store=50%", 1, "did you mean p.App.store?");
    program.hold("setup", "once", 1, 1..2);
    program.refuses("--shorten p.App.once=50%", 1, "has only 1 hold");
    program.0.add(1000, Body::Loss(Loss { span: Nanos::millis(200), count: 9 }));
    program.refuses(HALF, 1, "events are missing");
    program.check("--shorten p.App.store=50% --from 2s", 1.6, "own work");

    let mut program = plain();
    for event in &mut program.0.events {
        if let Body::Section(section) = &mut event.body {
            section.begun_unseen = true;
        }
    }
    program.refuses(HALF, 1, "began unseen");

    // The workers cannot have computed for twice the time that one core has.
    let mut program = Program::new(1, 0).with_workers(4, 20, |it, thread, end| it.compute(thread, end..end + 20));
    program.refuses(HALF, 1, "% of its recorded pace");
    program.0.events.clear();
    program.refuses("", 1, "too little happens");
}

#[test]
fn a_change_is_read_as_people_write_it() {
    let program = plain();
    for change in
        ["App.store=50", "p/App#store=50.0%", "p.App::store=50,0%", "p.App.store(A.java:1)=50%", "App.sto=50%"]
    {
        assert_eq!(program.json(&format!("--shorten {change}")), program.json(HALF), "{change}");
    }
    for (change, words) in
        [("store", "a percentage"), ("=50%", "a method"), ("store=101%", "0% to 100%"), ("store=0.5", "0.5% or 50%")]
    {
        program.refuses(&format!("--shorten {change}"), 2, words);
    }
    program.refuses("--shorten store=5% --shorten App.store=9%", 1, "named twice");
    program.refuses("--lock-name x", 2, "only filters");
}
