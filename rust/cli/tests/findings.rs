//! Which locks make a finding, what ranks it, and what is doubted.

mod common;

use common::scene::*;
use common::story::Who;
use common::{assert_says, evtrace, findings, report, rows};
use evtrace_format::*;

const OBJECT: &str = "java.lang.Object";
const UNFAIR: &str = "java.util.concurrent.locks.ReentrantLock$NonfairSync";
const FAIR: &str = "java.util.concurrent.locks.ReentrantLock$FairSync";
const GET: Who = ("reader", "p.Main.run;p.Cache.get");
const PUT: Who = ("writer", "p.Main.run;p.Cache.put");
const TAKE: &str =
    "p.Main.run;p.Queue.take;java.util.concurrent.locks.AbstractQueuedSynchronizer$ConditionObject.await";

/// 200 locks with 2 ms each, and one with 100 ms.
fn many_small(class: &str, name: &str) -> Scene {
    let mut scene = Scene::lasting(1000);
    for serial in 1..=200 {
        let lock = scene.lock(serial, class, name);
        scene.duel(lock, GET, PUT, 3 * serial..3 * serial + 2);
    }
    let log = scene.lock(201, OBJECT, "");
    scene.duel(log, ("reader", "p.Log.add"), ("writer", "p.Log.flush"), 700..800);
    scene
}

#[test]
fn locks_go_by_name_then_by_class_and_those_of_the_jdk_by_site_too() {
    for (class, name, group) in
        [(OBJECT, "p.Cache.STRIPES[]", "p.Cache.STRIPES[]"), ("p.Segment", "", "p.Segment"), (OBJECT, "", OBJECT)]
    {
        let trace = many_small(class, name).bytes();
        assert_eq!(
            findings("", &trace),
            [&format!("{group} 200 400 p.Cache.put"), "java.lang.Object 1 100 p.Log.flush"]
        );
        assert_says(&trace, &["These are 200 locks. None stands out", "2. java.lang.Object in p.Log.add (monitor)"]);
    }
}

#[test]
fn a_lock_is_in_one_finding_with_all_its_sites() {
    let mut scene = Scene::lasting(1000);
    let [first, second] = [1, 2].map(|serial| scene.lock(serial, OBJECT, ""));
    scene.duel(first, GET, PUT, 0..100);
    scene.duel(first, ("reader", "p.Cache.size"), ("writer", "p.Cache.clear"), 200..210);
    scene.duel(second, ("reader", "p.Cache.keys"), ("writer", "p.Cache.clear"), 300..310);
    assert_eq!(findings("", &scene.bytes()), ["java.lang.Object 2 120 p.Cache.put"]);
    assert_says(&scene.bytes(), &["One is hot: java.lang.Object#1 has 91.7% of this time."]);
}

#[test]
fn the_data_is_the_text_and_the_rest_is_summed() {
    let trace = many_small("p.Segment", "").bytes();
    let (json, text) = (report("--findings --top 1", &trace), evtrace("report - --top 1", &trace).stdout);
    assert_eq!([&json["total_ns"], &json["unlisted_ns"]], [500_000_000, 100_000_000]);
    let (first, last) =
        (&json["findings"][0], "\n\nNot shown: 1 more lock, with 100 ms (20.0% of all blocked time). See --top.\n");
    assert!(first["type"] == "contention" && json["warnings"].as_array().unwrap().is_empty());
    assert!(text.ends_with(&format!("{}{last}", first["text"].as_str().unwrap())), "{text}");
    assert_eq!(evtrace("report - --top 1 --findings", &trace).stdout, text);
    assert!(evtrace("report - --findings --format csv", &trace).stdout.contains("\ncontention,p.Segment,p.Cache.put,"));
    assert_eq!(evtrace("report - --findings --event alloc", &trace).status, 2);
}

#[test]
fn a_name_counts_however_late_it_comes() {
    let (mut early, mut late) = (Scene::lasting(5000), Scene::lasting(6000));
    let [unnamed, other, named] =
        [early.lock(1, OBJECT, ""), early.lock(2, "p.L", ""), late.lock(1, OBJECT, "p.A.guard")];
    early.duel(unnamed, GET, PUT, 0..100);
    early.duel(other, GET, PUT, 200..210);
    late.duel(named, GET, PUT, 5000..5020);
    let trace = early.followed_by(late);
    assert_eq!(rows(&report("--by lock-name", &trace), "count"), ["p.A.guard 2", "p.L 1"]);
    assert_eq!(findings("", &trace), ["p.A.guard 1 120 p.Cache.put", "p.L 1 10 p.Cache.put"]);
    assert_eq!(report("--lock-name A.guard --from 1s", &trace)["total_ns"], 20_000_000);
    assert_eq!(report("--lock-name ^p.L$", &trace)["total_ns"], 10_000_000);
    assert!(evtrace("report - --lock-name A.gaurd", &trace).stderr.contains("did you mean p.A.guard?"));
}

/// For 500 ms the lock is free, and two threads wait at `first` and one at `p.Queue.put`. Another lock has 50 ms.
fn slow_to_wake(class: &str, first: &str) -> Vec<u8> {
    let mut scene = Scene::lasting(1000);
    let [queue, cache] = [scene.lock(1, class, "p.Queue.lock"), scene.lock(2, "p.Cache", "")];
    scene.hold(queue, ("source", "p.Queue.put"), 0..10);
    for who in [("handler-1", first), ("handler-2", first), ("other", "p.Queue.put")] {
        scene.wait(queue, who, 0..510);
    }
    scene.duel(cache, GET, PUT, 600..650);
    scene.bytes()
}

#[test]
fn a_slow_wake_after_a_signal_stays_in_the_total_but_ranks_nothing() {
    for (class, stack) in [(UNFAIR, TAKE), (OBJECT, "p.Queue.take;java.lang.Object.wait;java.lang.Object.wait0")] {
        let trace = slow_to_wake(class, stack);
        assert_eq!(findings("", &trace), ["p.Cache 1 50 p.Cache.put", "p.Queue.lock 1 1530 p.Queue.put"]);
        assert_eq!(report("--findings", &trace)["idle_ns"], 1_500_000_000);
        assert_says(&trace, &["blocked for 1.58 s", "94.9% of all blocked time passed with the lock free"]);
    }
}

#[test]
fn a_wait_that_a_notify_began_is_such_a_wake_whatever_its_stack() {
    let mut scene = Scene::lasting(1000);
    let ([queue, cache], wait) = ([scene.lock(1, "p.Queue", ""), scene.lock(2, "p.Cache", "")], WaitId(999));
    let (thread, stack) = scene.who(("handler", "p.Queue.take"));
    scene.add(0, Body::WaitBegin(WaitBegin { wait, lock: queue, ..WaitBegin::default() }));
    scene.add(500, Body::Waiter(Waiter { wait, thread, stack, lock: queue }));
    scene.add(500, Body::WaitEnd(WaitEnd { wait, outcome: Outcome::Acquired }));
    scene.duel(cache, GET, PUT, 600..650);
    assert_eq!(findings("", &scene.bytes()), ["p.Cache 1 50 p.Cache.put"]);
}

#[test]
fn a_fair_locks_convoy_is_contention() {
    for stack in ["p.Queue.take", TAKE] {
        assert_eq!(findings("", &slow_to_wake(FAIR, stack))[0], "p.Queue.lock 1 1530 p.Queue.put");
        assert_says(&slow_to_wake(FAIR, stack), &["convoy of a fair lock"]);
    }
    let unfair = slow_to_wake(UNFAIR, "p.Queue.take");
    assert!(findings("", &unfair)[0].starts_with("p.Queue") && !evtrace("report -", &unfair).stdout.contains("convoy"));
}

#[test]
fn the_jvms_own_idle_threads_are_no_finding() {
    let mut scene = Scene::lasting(1000);
    let lock = scene.lock(0, "java.util.concurrent.locks.AbstractQueuedSynchronizer$ConditionObject", "");
    for (who, millis) in [
        (
            (
                "Common-Cleaner",
                "java.lang.Thread.run;jdk.internal.ref.CleanerImpl.run;java.lang.ref.ReferenceQueue.remove",
            ),
            900,
        ),
        (("VirtualThread-unparker", "java.util.concurrent.ThreadPoolExecutor.getTask"), 800),
        (("pool-1-thread-1", "java.util.concurrent.ThreadPoolExecutor.getTask"), 200),
        (("reaper", "p.Reaper.run;java.lang.ref.ReferenceQueue.remove"), 100),
    ] {
        let ((thread, stack), duration, outcome) = (scene.who(who), Nanos::millis(millis), Outcome::NotWoken);
        scene.add(1000, Body::Wait(Wait { lock, thread, stack, duration, outcome, ..Wait::default() }));
    }
    let json = report("--event waits --findings", &scene.bytes());
    let times = Vec::from_iter(json["findings"].as_array().unwrap().iter().map(|it| &it["blocked_ns"]));
    assert!(times == [200_000_000, 100_000_000] && json["total_ns"] == 2_000_000_000, "{json}");
}

fn warnings(scene: &Scene) -> Vec<String> {
    serde_json::from_value(report("--findings", &scene.bytes())["warnings"].take()).unwrap()
}

#[test]
fn much_unknown_time_gets_its_cause_and_remedy_before_any_finding() {
    let with_unknown = |millis: u64| {
        let mut scene = Scene::lasting(1000);
        let lock = scene.lock(1, "p.Cache", "");
        scene.duel(lock, GET, PUT, 0..95);
        scene.begin(lock, GET, 1000 - millis);
        scene
    };
    assert_eq!(warnings(&with_unknown(5)), [""; 0]);
    let text = evtrace("report -", &with_unknown(6).bytes()).stdout;
    let warning = "Warning: For 5.9% of all blocked time, the owner's code is [unknown]: the recording ended before";
    assert!(text.lines().nth(1).unwrap().starts_with(warning), "{text}");
}

#[test]
fn a_glimpse_of_an_owner_makes_no_culprit_where_the_jvm_links_classes() {
    let mut scene = Scene::lasting(1000);
    let lock = scene.lock(1, "initialisation of a class", "");
    scene.duel(lock, GET, PUT, 0..20);
    let hold = scene.hold(lock, PUT, 100..200);
    (hold.thread, hold.stack) = Default::default();
    scene.wait(lock, GET, 100..200);
    let text = evtrace("report -", &scene.bytes()).stdout;
    assert!(text.contains("[unknown]: the JVM held those locks itself, to link classes"), "{text}");
    assert!(!text.contains(" held it for "), "{text}");
}

#[test]
fn untracked_waits_and_dropped_names_are_told() {
    let mut scene = Scene::lasting(1000);
    let (lock, (thread, stack), duration) = (scene.lock(0, OBJECT, ""), scene.who(GET), Nanos::millis(9));
    scene.add(10, Body::Wait(Wait { lock, thread, stack, duration, cause: Cause::Lock, ..Wait::default() }));
    scene.info.dropped_names = 7;
    let [unknown, untracked, names] = &warnings(&scene)[..] else { panic!("{:?}", warnings(&scene)) };
    assert!(unknown.contains("100.0%") && unknown.contains("no room for so many contended locks"), "{unknown}");
    assert!(untracked.contains("of 1 wait.") && names.contains("7 names") && names.contains("memory="));
}

#[test]
fn the_report_points_to_chains_only_where_an_owner_was_blocked() {
    let pointers = |scene: Scene| evtrace("report -", &scene.bytes()).stdout.matches("See --chains").count();
    assert_says(&chain().bytes(), &["blocked themselves for 75.0% of their holds' time"]);
    assert_eq!(pointers(chain()), 1);
    let before = Scene::lasting(1000).block(MIDDLE, "p.Inner", BACK, 0..100).block(FRONT, "p.Outer", MIDDLE, 100..500);
    assert_eq!(pointers(before), 0);
}

#[test]
fn a_lock_built_on_parks_blames_whoever_lets_go_next() {
    let mut scene = Scene::lasting(1000);
    let (lock, mut waker) = (scene.lock(1, "p.Parking", ""), scene.who(("slow", "p.Main.slow")));
    // Each of eight is woken by the one before, takes 1 ms to run, and holds the lock for 2 ms.
    for number in 0..8 {
        let ((thread, stack), woken) = (scene.who((&format!("quick-{number}"), "p.Main.quick")), 500 + 3 * number);
        let (owner, owner_stack) = std::mem::replace(&mut waker, (thread, stack));
        let part = GroupPart { lock, thread, stack, duration: Nanos::millis(1), ..GroupPart::default() };
        scene.add(woken + 1, Body::GroupPart(GroupPart { duration: Nanos::millis(woken), owner, owner_stack, ..part }));
        scene.add(woken + 1, Body::GroupPart(GroupPart { handoff: true, last: true, ..part }));
    }
    for aspect in ["owner-method", "root-owner-method"] {
        let rows = rows(&report(&format!("--by {aspect}"), &scene.bytes()), "blocked_ns");
        assert_eq!(rows, ["p.Main.slow 4000000000", "p.Main.quick 56000000", "[handoff] 36000000"]);
    }
}
