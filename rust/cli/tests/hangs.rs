//! Leaks and starvation in the findings.

mod common;

use common::report;
use common::scene::{Actor, Scene};
use evtrace_format::*;
use serde_json::{Value, json};

const WRITERS: [Actor; 2] = [("writer-1", "p.Log", "write", 1), ("writer-2", "p.Log", "write", 1)];

/// The writers wait for a lock of this name from 100 ms until the end, at 1000.
fn stuck(scene: &mut Scene, serial: u64, name: &str) -> LockId {
    let lock = Lock { serial, kind: LockKind::Lock, class: "p.Mutex".into(), name: name.into() };
    let lock = LockId(scene.define(Definition::Lock(lock)));
    for (number, writer) in (2 * serial as u32..).zip(WRITERS) {
        let (wait, (thread, stack)) = (WaitId(number), scene.actor(writer));
        scene.add(100, Body::WaitBegin(WaitBegin { wait, lock, thread, stack, ..WaitBegin::default() }));
    }
    lock
}

fn findings(scene: &Scene) -> Value {
    report("--findings", &scene.bytes())
}

#[test]
fn leaked_locks_of_one_name_are_one_finding_without_a_culprit() {
    let mut scene = Scene::lasting(1000);
    for (serial, owner, fate) in [(1, "importer", Fate::Pooled), (2, "line\nbreak", Fate::Ended)] {
        let (lock, (thread, _)) = (stuck(&mut scene, serial, "p.Log.guard"), scene.actor((owner, "p.Job", "run", 1)));
        let frames = vec![Frame { method: MethodId(scene.define(Definition::Method(Method::leaked()))), line: 0 }];
        let stack = StackId(scene.define(Definition::Stack(Stack { frames, truncated: false })));
        scene.add(1000, Body::Leak(Leak { lock, thread, fate, shared: false }));
        let hold = Hold { lock, thread, stack, duration: Nanos::millis(900), unfinished: true, ..Hold::default() };
        scene.add(1000, Body::Hold(hold));
    }
    let all = findings(&scene);
    let text = "Leak of 2 locks:
  importer took p.Log.guard (p.Mutex#1) and never unlocked it. That thread has gone back to its pool
  line\\nbreak took p.Log.guard (p.Mutex#2) and never unlocked it. That thread has ended
  4 writer threads wait for it
      at p.Log.write(A.java:1)
  Look for an exception or a return that skips the release, and put that in a finally block";
    let leak = json!({"type": "leak", "lock": "p.Log.guard", "locks": 2, "blocked_ns": 3_600_000_000u64, "culprit": null, "text": text});
    assert_eq!((&all["findings"][0], &all["warnings"]), (&leak, &json!([])));
    let rest = all["findings"][1]["text"].as_str().unwrap();
    assert_eq!(all["findings"][1]["owner_state_ns"], json!({"[leaked]": 3_600_000_000u64}));
    assert!(rest.contains("[leaked]") && !rest.contains("does not tell"), "{rest}");
    assert_eq!(all["findings"][1]["culprit"], Value::Null);
}

#[test]
fn starvation_names_what_occupies_the_carriers() {
    let mut scene = Scene::lasting(1000);
    let (lock, (thread, stack)) = (stuck(&mut scene, 1, ""), scene.actor(WRITERS[0]));
    scene.add(1000, Body::Starved(Starved { lock, thread, stack, ..Starved::default() }));
    for occupant in
        [("lone", "p.Other", "spin", 5), ("poller-1", "p.Poller", "poll", 7), ("poller-2", "p.Poller", "poll", 7)]
    {
        let (thread, stack) = scene.actor(occupant);
        scene.add(1000, Body::Mounted(Mounted { thread, stack }));
    }
    let all = findings(&scene);
    let text = "Starvation of 1 virtual thread:
  p.Mutex#1 is free, but its waiter gets no carrier: writer-1
      at p.Log.write(A.java:1)
  2 poller threads occupy carriers
      at p.Poller.poll(A.java:7)
  lone occupies a carrier
      at p.Other.spin(A.java:5)
  writer-2 waits for it
      at p.Log.write(A.java:1)";
    let starvation = json!({"type": "starvation", "lock": "p.Mutex", "locks": 1, "blocked_ns": 1_800_000_000u64, "culprit": "p.Poller.poll", "text": text});
    assert_eq!((&all["findings"][0], &all["warnings"]), (&starvation, &json!([])));
}
