//! The culprit is the frame whose critical section it was.

mod common;

use common::scene::*;
use common::{assert_says, evtrace, findings};
use evtrace_format::{LockId, Nanos, Sampling, StackId};

const UNLOCK: &str = "java.util.concurrent.locks.ReentrantLock.unlock";
const SLEEP: &str = "java.lang.Thread.sleep";

fn scene(is_monitor: bool) -> (Scene, LockId) {
    let mut scene = Scene::lasting(1000);
    let class = if is_monitor { "java.lang.Object" } else { "java.util.concurrent.locks.ReentrantLock$NonfairSync" };
    let lock = scene.lock(1, class, "p.Store.guard");
    (scene, lock)
}

fn culprit(scene: &Scene) -> String {
    findings("", &scene.bytes())[0].rsplit(' ').next().unwrap().into()
}

/// A hold that ends at `release`, and may have been sampled, while a thread waits at `entry`.
fn culprit_of(is_monitor: bool, entry: &str, activity: Option<&str>, release: &str) -> String {
    let (mut scene, lock) = scene(is_monitor);
    activity.into_iter().for_each(|stack| scene.doing(("admin", &format!("{stack};{SLEEP}")), 0..100));
    scene.duel(lock, ("client", entry), ("admin", release), 0..100);
    culprit(&scene)
}

#[test]
fn what_is_at_only_one_end_of_any_hold_is_a_wrapper_for_all() {
    for root in ["p.Main.run:1", "..p.Main.run:1"] {
        let (mut scene, lock) = scene(false);
        let end = |method: &str| format!("{root};p.Store.{method}:9;p.Store.finish;p.Gate.off;{UNLOCK}");
        let begin = format!("{root};p.Store.touch:5;p.Store.start;p.Gate.on");
        scene.hold(lock, ("admin", &end("rebuild")), 0..100);
        scene.wait(lock, ("client-1", &begin), 0..100);
        scene.duel(lock, ("client-2", &begin), ("client-1", &end("touch")), 100..101);
        assert_eq!(culprit(&scene), "p.Store.rebuild");
        assert_says(
            &scene.bytes(),
            &["p.Store.rebuild(A.java:9)", "p.Store.touch(A.java:9)", "p.Store.touch(A.java:5)"],
        );
    }
}

#[test]
fn what_ends_a_hold_but_is_not_on_the_stack_during_it_is_a_wrapper() {
    let (during, release) = ("p.Main.run;p.Store.rebuild:5;p.Disk.read", "p.Main.run;p.Store.rebuild:9;p.Token.done");
    assert_eq!(culprit_of(false, "p.Store.touch;p.Token.get", Some(during), release), "p.Store.rebuild");
}

#[test]
fn two_sections_with_one_caller_are_no_wrappers() {
    for activity in [None, Some("p.Main.serve:4;p.Store.put:2")] {
        assert_eq!(
            culprit_of(false, "p.Main.serve:3;p.Store.get", activity, "p.Main.serve:4;p.Store.put:3"),
            "p.Store.put"
        );
    }
}

#[test]
fn names_count_only_where_nothing_else_tells() {
    let close = "p.Main.run;p.Store.close:3";
    assert_eq!(culprit_of(false, "p.Store.get", None, "p.Store.put;p.Store.writeUnlock;p.Guard.close"), "p.Store.put");
    assert_eq!(culprit_of(false, "p.Store.get", Some("p.Main.run;p.Store.close:2"), close), "p.Store.close");
    assert_eq!(culprit_of(true, "p.Store.get", None, close), "p.Store.close");
    assert_eq!(culprit_of(true, "p.Store.get", None, "k.Log.roll;k.Utils$.inWriteLock;k.Utils$.inLock"), "k.Log.roll");
    let sampled = |callee: &str| {
        let section = "p.Main.run;p.Store.underLock";
        culprit_of(true, "p.Store.get", Some(&format!("{section}:2;{callee}")), &format!("{section}:3"))
    };
    assert_eq!([sampled("p.Store.nap"), sampled("q.Job.call")], ["p.Store.underLock", "p.Main.run"]);
}

#[test]
fn what_runs_its_callers_code_is_a_wrapper_in_any_language() {
    for (wrapper, callback) in [
        ("p.Store.guarded", "p.Store.lambda$put$0"),
        ("p.Store.guarded", "p.Store$1.run"),
        ("q.Locks.guarded", "p.Store.write"),
        ("java.util.concurrent.ConcurrentHashMap.computeIfAbsent", "p.Store.load"),
        ("q.Util$.writing;q.Util$.guarded", "scala.runtime.java8.JFunction0$mcV$sp.apply;p.Store.$anonfun$put$1"),
        ("q.UtilKt.guarded", "p.Store.put$lambda$0"),
    ] {
        let release = format!("p.Main.run;p.Store.put;{wrapper}");
        let culprit =
            culprit_of(true, "p.Store.get", Some(&format!("{release}:2;{callback}")), &format!("{release}:3"));
        assert_eq!(culprit, "p.Store.put", "{callback}");
    }
}

#[test]
fn its_own_lambda_a_stored_one_or_a_helper_of_its_caller_makes_no_wrapper_of_a_section() {
    let (during, release) = ("p.Jobs.run;p.Store.put:2;p.Jobs.pause", "p.Jobs.run;p.Store.put:3");
    assert_eq!(culprit_of(true, "p.Store.get", Some(during), release), "p.Store.put");
    for callee in ["p.Store.lambda$put$0", "p.Store.lambda$listen$1", "p.Store.write", "q.Disk.write"] {
        let during = format!("p.Store.serve;p.Store.put:2;{callee}");
        assert_eq!(
            culprit_of(true, "p.Store.get", Some(&during), "p.Store.serve;p.Store.put:3"),
            "p.Store.put",
            "{callee}"
        );
    }
}

#[test]
fn a_factory_of_the_callers_makes_no_wrapper_of_a_section() {
    let section = "p.Store.lambda$open$1:20;q.Pool.borrow";
    for (callee, expected) in [
        ("p.Store$Connections.make:30", "q.Pool.borrow"),
        ("p.Store$1.make:10", "q.Pool.borrow"),
        ("p.Store.lambda$open$0:10", "q.Pool.borrow"),
        ("p.Store$1.run:22", "p.Store.lambda$open$1"),
        ("p.Store.lambda$open$0:21", "p.Store.lambda$open$1"),
    ] {
        let (during, release) = (format!("{section}:2;{callee}"), format!("{section}:3"));
        assert_eq!(culprit_of(true, "q.Pool.give", Some(&during), &release), expected, "{callee}");
    }
}

#[test]
fn a_wait_does_not_begin_the_read_hold_that_follows_its_own() {
    let (mut scene, lock) = scene(false);
    let [first, second] = [3, 4].map(|line| format!("p.Main.serve:{line};p.Store.get"));
    scene.duel(lock, ("client", &first), ("admin", &first), 0..100);
    let next = scene.hold(lock, ("client", &second), 100..101);
    (next.shared, next.duration) = (true, Nanos::micros(990));
    assert_eq!(culprit(&scene), "p.Store.get");
}

#[test]
fn a_sampled_stack_is_not_the_other_end_of_a_wait() {
    let (mut scene, lock) = scene(false);
    let [first, second] = [3, 4].map(|line| format!("p.Main.serve:{line};p.Store.get"));
    let sample = scene.hold(lock, ("admin", &second), 0..1);
    (sample.shared, sample.sampling) = (true, Sampling::Sample);
    scene.duel(lock, ("client", &first), ("admin", &first), 1..100);
    let short = scene.hold(lock, ("client", &first), 100..101);
    (short.shared, short.sampling, short.stack) = (true, Sampling::Stackless, StackId::UNKNOWN);
    assert_eq!(culprit(&scene), "p.Store.get");
}

#[test]
fn a_hold_that_has_not_ended_is_not_blamed_on_where_its_owner_is_now() {
    let stuck = format!("p.Main.run;p.Store.serve;p.Store.refresh:6;p.Store.fetch;q.Http.get;{SLEEP}");
    let open = |mut scene: Scene, lock: LockId, entry: &str, stack: &str| {
        scene.begin(lock, ("client", entry), 200);
        scene.hold(lock, ("admin", stack), 100..1000).unfinished = true;
        assert_says(&scene.bytes(), &["had not let go when the recording ended"]);
        culprit(&scene)
    };
    let (mut waited, lock) = scene(true);
    let entry = ("admin", "p.Main.run;p.Store.serve;p.Store.refresh:5");
    waited.duel(lock, entry, ("client", "p.Store.get"), 99..100);
    assert_eq!(open(waited, lock, "p.Store.get", &stuck), "p.Store.refresh");
    assert_eq!(open(scene(true).0, lock, "p.Job.run;p.Store.refresh:5", &stuck), "p.Store.refresh");
    assert_eq!(open(scene(true).0, lock, "p.Store.get", &stuck.replace("p.Store.serve;", "")), "p.Store.refresh");
    let wrapped = format!("p.Store.serve;p.Store.refresh;q.Util.guarded;p.Store.lambda$refresh$0;{SLEEP}");
    assert_eq!(open(scene(true).0, lock, "p.Store.get;q.Util.guarded", &wrapped), "p.Store.refresh");
}

#[test]
fn the_text_says_if_a_hold_goes_on_and_if_its_frame_is_only_likely() {
    let text = |release: &str, entry: &str| {
        let (mut scene, lock) = scene(true);
        scene.duel(lock, ("client", entry), ("admin", release), 0..100);
        scene.begin(lock, ("client", entry), if release == entry { 990 } else { 500 });
        scene.hold(lock, ("admin", "p.Store.put"), if release == entry { 990 } else { 500 }..1000).unfinished = true;
        let text = evtrace("report -", &scene.bytes()).stdout;
        ["had not let go", "or another frame"].map(|words| text.contains(words))
    };
    assert_eq!(text("p.Store.put", "p.Store.put"), [false, false]);
    assert_eq!(text("p.Store.put:2", "p.Store.get"), [true, false]);
    assert_eq!(text("p.Store.clear", "p.Store.get"), [true, true]);
}

#[test]
fn a_culprit_in_a_library_comes_with_the_code_that_called_that() {
    let (mut scene, lock) = scene(true);
    let stack = "com.shop.Cart.pay:7;org.slf4j.Log.info;ch.qos.classic.Logger.info;ch.qos.core.Appender.write";
    scene.duel(lock, ("client", stack), ("admin", stack), 0..100);
    assert_says(
        &scene.bytes(),
        &[
            "ch.qos.core.Appender.write held it for 100.0% of this time, on behalf of com.shop.Cart.pay(A.java:7).",
            "from ch.qos.classic.Logger.info",
        ],
    );
    scene.info.program = "ch.qos.Main".into();
    assert!(!evtrace("report -", &scene.bytes()).stdout.contains("on behalf"));
}

#[test]
fn the_programs_call_is_found_through_any_number_of_libraries() {
    let report = |stack: &str| {
        let (mut scene, lock) = scene(true);
        scene.info.program = "com.shop.Main".into();
        scene.duel(lock, ("client", stack), ("admin", stack), 0..100);
        evtrace("report -", &scene.bytes()).stdout
    };
    let loader = "org.web.Loader.find;org.web.Loader.load";
    let text =
        report(&format!("com.shop.Cart.pay:7;io.auth.Filter.check;io.token.Tokens.parse;io.token.Util.get;{loader}"));
    assert!(text.contains("time, on behalf of com.shop.Cart.pay(A.java:7)."), "{text}");
    assert!(text.contains("through io.token.Tokens.parse("), "{text}");
    let text = report(&format!("com.shop.Cart.pay:7;{loader}"));
    assert!(text.contains("on behalf of com.shop.Cart.pay") && !text.contains("through"), "{text}");
    assert!(report(&format!("io.token.Util.get;{loader}")).contains("on behalf of io.token.Util.get"));
    assert!(!report(loader).contains("on behalf of"));
}

#[test]
fn a_culprit_is_a_method_even_where_the_handoff_has_more_time() {
    let (mut scene, lock) = scene(true);
    scene.hold(lock, ("admin", "p.Store.put"), 0..1);
    scene.wait(lock, ("client", "p.Store.get"), 0..100);
    assert_eq!(culprit(&scene), "p.Store.put");
    assert_says(&scene.bytes(), &["For 99.0% of this time the lock was free"]);
}
