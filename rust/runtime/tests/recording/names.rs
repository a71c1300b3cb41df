//! How locks get their names, and how seldom a front end is asked for one.

use std::cell::Cell;

use evtrace_format::Body;
use evtrace_runtime::vm::{JavaThread, Naming, RawFrame, SourceFrame, Walk};
use evtrace_runtime::{Attempt, LockRole, Outcome, Recorder, Target};

use crate::mock::{Jvm, MockObject, MockThread, Trace};

#[derive(Default)]
struct Program {
    readings: Cell<u32>,
    epoch: Cell<u64>,
    subtypes: Cell<u64>,
}

/// Its lock is the field `f<number>` for the number of its second frame. Zero stands for no field.
struct Reader<'a>(MockThread, &'a Program);

impl JavaThread for Reader<'_> {
    fn id(&self) -> u64 {
        self.0.id()
    }

    fn is_virtual(&self) -> bool {
        false
    }

    fn name_version(&self) -> u64 {
        0
    }

    fn name(&self) -> Vec<u8> {
        Vec::new()
    }

    fn walk(&self, frames: &mut [RawFrame], depth: usize) -> Walk {
        Walk { epoch: self.1.epoch.get(), ..self.0.walk(frames, depth) }
    }

    fn resolve(&self, frame: RawFrame, each: &mut dyn FnMut(SourceFrame)) {
        self.0.resolve(frame, each);
    }

    fn name_lock(&self, frames: &[RawFrame], _role: LockRole) -> Option<Naming> {
        self.1.readings.update(|count| count + 1);
        let field = (frames[1].code != 0).then(|| (b"p/C+0x1f".into(), format!("f{}", frames[1].code).into()));
        Some(Naming { field, frames: 2, premises: vec![(1, self.1.subtypes.get())] })
    }

    fn subtypes_version(&self, _class: u64) -> u64 {
        self.1.subtypes.get()
    }
}

fn wait(jvm: &Jvm, program: &Program, target: Target, frames: &[u64]) {
    let (mut recorder, thread) = (Recorder::new(jvm.manager, 1), Reader(MockThread(1, frames.into()), program));
    let wait = recorder.begin_wait(&thread, target, Attempt::default());
    recorder.end_wait(&thread, wait, Outcome::TimedOut);
}

/// The name of each wait's lock.
fn names(trace: &Trace) -> Vec<&str> {
    let locks = trace.events.iter().filter_map(|event| match event.body {
        Body::WaitBegin(begin) => Some(begin.lock),
        Body::Wait(whole) => Some(whole.lock),
        _ => None,
    });
    locks.map(|lock| trace.catalog.lock(lock).unwrap().name.as_str()).collect()
}

#[test]
fn a_site_is_read_once_for_all_its_locks_and_callers() {
    let (jvm, program) = (Jvm::launch("stackdepth=1"), Program::default());
    for number in 0..300 {
        wait(&jvm, &program, Target::Tracked(jvm.lock(8 + number as usize)), &[9, number % 3, number]);
    }
    assert_eq!(names(&jvm.stop()), ["", "p.C.f1", "p.C.f2"].repeat(100));
    assert_eq!(program.readings.get(), 3);
}

#[test]
fn a_site_is_read_again_if_classes_come_or_go() {
    let (jvm, program) = (Jvm::launch(""), Program::default());
    let readings_after = |address| {
        wait(&jvm, &program, Target::Tracked(jvm.lock(address)), &[9, 1]);
        program.readings.get()
    };
    assert_eq!([readings_after(8), readings_after(16)], [1, 1]);
    program.subtypes.set(1);
    assert_eq!([readings_after(8), readings_after(24), readings_after(32)], [1, 2, 2]);
    program.epoch.set(1);
    assert_eq!([readings_after(40), readings_after(48)], [3, 3]);
}

#[test]
fn a_lock_keeps_the_first_name_that_any_wait_finds() {
    let (jvm, program) = (Jvm::launch(""), Program::default());
    for site in [0, 1, 2] {
        wait(&jvm, &program, Target::Tracked(jvm.lock(8)), &[9, site]);
        jvm.manager.flush().unwrap();
    }
    assert_eq!(names(&jvm.stop()), ["p.C.f1"; 3]);
}

#[test]
fn a_notified_thread_names_its_lock_though_no_other_event_follows() {
    let (jvm, program) = (Jvm::launch(""), Program::default());
    let (mut recorder, sleeper) = (Recorder::new(jvm.manager, 1), Reader(MockThread(1, vec![9, 1]), &program));
    let wait = jvm.thread(2, &[20]).recorder.begin_wait_for(1, Target::Tracked(jvm.lock(8)));
    jvm.manager.flush().unwrap();
    recorder.describe_wait(&sleeper, wait);
    recorder.end_wait(&sleeper, wait, Outcome::TimedOut);
    assert_eq!(names(&jvm.stop()), ["p.C.f1"]);
}

#[test]
fn a_lock_that_is_not_tracked_has_its_name_too() {
    let (jvm, program) = (Jvm::launch(""), Program::default());
    for site in [1, 2] {
        wait(&jvm, &program, Target::Untracked(&MockObject(&jvm.heap, 8), LockRole::Monitor), &[9, site]);
    }
    assert_eq!(names(&jvm.stop()), ["p.C.f1", "p.C.f2"]);
}
