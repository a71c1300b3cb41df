//! Owners' states, the causes of handoffs, entries, and the advice that follows.

mod common;

use std::ops::Range;

use common::scene::Scene;
use common::story::Who;
use common::{assert_says, evtrace, report, rows};
use evtrace_format::*;

const WAITER: Who = ("waiter", "p.Shop.buy");
const OWNER: Who = ("owner", "p.Shop.refresh:9");
const READING: Who =
    ("owner", "p.Shop.refresh:5;java.net.Socket$SocketInputStream.read;sun.nio.ch.SocketDispatcher.read0");
const COMPUTING: Who = ("owner", "p.Shop.refresh:6;p.Shop.parse");

impl Scene {
    /// Give it before its hold.
    fn times(&mut self, who: Who, millis: Range<u64>, running: u64, queued: u64) {
        let [duration, running, queued] = [millis.end - millis.start, running, queued].map(Nanos::millis);
        let thread = self.who(who).0;
        self.add(millis.end, Body::Scheduled(Scheduled { thread, duration, running, queued }));
    }

    fn pause(&mut self, millis: Range<u64>) {
        let duration = Nanos::millis(millis.end - millis.start);
        self.add(millis.end, Body::Pause(Pause { duration, gc: true, ..Pause::default() }));
    }
}

/// A hold from 100 to 200 ms, with one waiter throughout.
fn held(during: impl FnOnce(&mut Scene)) -> Vec<u8> {
    let mut scene = Scene::lasting(1000);
    let lock = scene.lock(1, "p.Shop", "");
    during(&mut scene);
    scene.duel(lock, WAITER, OWNER, 100..200);
    scene.bytes()
}

/// Each row, with its time in whole milliseconds.
fn by(aspects: &str, trace: &[u8]) -> Vec<String> {
    let in_millis = |row: String| {
        let (key, nanos) = row.rsplit_once(' ').unwrap();
        format!("{key} {}", (nanos.parse::<f64>().unwrap() / 1e5).round() / 10.0)
    };
    rows(&report(&format!("--by {aspects}"), trace), "blocked_ns").into_iter().map(in_millis).collect()
}

fn advice(trace: &[u8]) -> Option<String> {
    report("--findings", trace)["findings"][0]["advice"].as_str().map(Into::into)
}

#[test]
fn the_kernel_gives_the_amounts_and_the_stack_the_reason() {
    let trace = held(|scene| {
        scene.doing(READING, 100..200);
        scene.times(OWNER, 100..200, 6, 3);
    });
    assert_eq!(by("owner-state", &trace), ["io 91", "running 6", "no-core 3"]);
    let place = "p.Shop.refresh(A.java:5) in java.net.Socket$SocketInputStream.read";
    let sentence =
        format!("The owner reads a socket for 91.0% of this time, at {place}, so move that call out of the lock.");
    assert_says(&trace, &[&sentence, "Owner's state: io 91.0%, running 6.0%, no-core 3.0%."]);
    assert_eq!(report("--findings", &trace)["findings"][0]["owner_state_ns"]["io"], 91_000_000);
}

#[test]
fn each_way_off_the_cores_has_its_state() {
    let park = "java.util.concurrent.locks.LockSupport.park;jdk.internal.misc.Unsafe.park";
    for (calls, state) in [
        ("java.lang.Thread.sleep;java.lang.Thread.sleepNanos0".into(), "sleeping"),
        ("java.lang.Thread.sleep;java.lang.VirtualThread.parkNanos".into(), "sleeping"),
        (format!("java.util.concurrent.FutureTask.get;{park}"), "waiting"),
        ("java.lang.Thread.join;java.lang.Object.wait0".into(), "waiting"),
        ("sun.nio.ch.NioSocketImpl.read;sun.nio.ch.Poller.poll;java.lang.VirtualThread.park".into(), "io"),
        ("org.rocksdb.RocksDB.write0:0".into(), "io"),
    ] {
        let trace = held(|scene| {
            scene.doing(("owner", &format!("p.Shop.refresh;{calls}")), 100..200);
            scene.times(OWNER, 100..200, 0, 0);
        });
        assert_eq!(by("owner-state", &trace), [format!("{state} 100")], "{calls}");
    }
}

#[test]
fn an_owner_with_no_core_is_not_told_to_do_less() {
    let trace = held(|scene| scene.times(OWNER, 100..200, 20, 80));
    assert_eq!(by("owner-state", &trace), ["no-core 80", "running 20"]);
    assert!(advice(&trace).unwrap().contains("no core for 80.0% of this time, so shorter sections will not help"));
}

#[test]
fn mixed_evidence_gives_no_advice() {
    let trace = held(|scene| {
        scene.doing(COMPUTING, 100..150);
        scene.doing(READING, 150..200);
        scene.times(OWNER, 100..200, 50, 0);
    });
    assert_eq!((by("owner-state", &trace), advice(&trace)), (vec!["io 50".into(), "running 50".into()], None));
}

#[test]
fn figures_that_reach_out_of_a_hold_only_bound_it() {
    assert_eq!(by("owner-state", &held(|scene| scene.times(OWNER, 70..200, 110, 0))), ["running 80", "[unknown] 20"]);
    assert_eq!(by("owner-state", &held(|scene| scene.times(OWNER, 0..200, 100, 0))), ["[unknown] 100"]);
    assert_eq!(by("owner-state", &held(|scene| scene.doing(COMPUTING, 100..200))), ["[unknown] 100"]);
}

#[test]
fn an_owners_own_waits_and_the_pauses_are_exact() {
    let trace = held(|scene| {
        let inner = scene.lock(2, "p.Inner", "");
        scene.duel(inner, OWNER, ("third", "p.Store.flush"), 110..140);
        scene.pause(130..160);
        scene.times(OWNER, 100..200, 50, 0);
    });
    assert_eq!(by("owner-state --thread waiter", &trace), ["running 50", "blocked 30", "paused 20"]);
}

#[test]
fn a_brief_hold_without_figures_is_like_the_last_that_had_some() {
    let mut scene = Scene::lasting(1000);
    let lock = scene.lock(1, "p.Shop", "");
    scene.doing(READING, 10..14);
    scene.times(OWNER, 10..14, 1, 0);
    [10..14, 20..24].into_iter().for_each(|millis| scene.duel(lock, WAITER, OWNER, millis));
    assert_eq!(by("owner-state", &scene.bytes()), ["io 6", "running 2"]);
}

/// A lock that is held until 110 ms, and taken at 200.
fn freed(is_virtual: bool, meanwhile: impl FnOnce(&mut Scene)) -> Vec<u8> {
    let mut scene = Scene::lasting(1000);
    let (lock, (_, stack), wait) = (scene.lock(1, "p.Shop", ""), scene.who(WAITER), WaitId(1));
    let thread = ThreadId(scene.define(Definition::Thread(Thread { java_id: 99, name: "next".into(), is_virtual })));
    scene.add(100, Body::WaitBegin(WaitBegin { wait, lock, thread, stack, ..WaitBegin::default() }));
    scene.hold(lock, OWNER, 100..110);
    meanwhile(&mut scene);
    scene.add(200, Body::WaitEnd(WaitEnd { wait, outcome: Outcome::Acquired }));
    scene.bytes()
}

#[test]
fn a_handoff_has_its_cause_and_the_release_before_it() {
    let throttle = |scene: &mut Scene| scene.add(90, Body::Throttled(Throttled::default()));
    for (trace, cause, remedy) in [
        (freed(false, |scene| scene.times(WAITER, 0..200, 1, 89)), "no-core 89.8", "run fewer threads"),
        (freed(false, throttle), "quota 89.8", "raise the CPU quota"),
        (freed(true, |_| {}), "no-carrier 89.8", "keep the carriers busy"),
        (freed(false, |scene| scene.pause(110..200)), "paused 90", "look at its collections"),
        (freed(false, |scene| scene.times(WAITER, 0..200, 1, 0)), "waking 90", "take the lock less often"),
    ] {
        assert_eq!(
            by("owner-method,released-by,handoff-cause", &trace)[0],
            format!("[handoff] p.Shop.refresh {cause}")
        );
        assert_eq!(by("owner-state", &trace)[0], "[handoff] 90");
        assert_eq!(by("released-by", &trace), ["p.Shop.refresh 100"]);
        assert_says(&trace, &[remedy, "most of all after a release in p.Shop.refresh."]);
    }
    assert_eq!(by("handoff-cause", &freed(false, |_| {})), ["[unknown] 89.8", "[none] 10", "waking 0.2"]);
}

fn entries(options: &str, waiter: &str, owner: &str) -> String {
    let mut scene = Scene::lasting(1000);
    let lock = scene.lock(1, "com.shop.Stock", "");
    scene.duel(lock, ("a", waiter), ("b", owner), 100..200);
    by(format!("entry,owner-entry {options}").trim_end(), &scene.bytes()).remove(0)
}

const REQUEST: &str = "java.lang.Thread.run;org.apache.tomcat.util.threads.ThreadPoolExecutor.runWorker;\
    com.shop.AuditFilter.doFilter;com.shop.AuditFilter.audited;org.apache.catalina.core.ApplicationFilterChain.doFilter;\
    org.springframework.web.servlet.DispatcherServlet.doDispatch;com.shop.web.Cart$$SpringCGLIB$$0.checkout;\
    org.springframework.aop.framework.CglibAopProxy.intercept;com.shop.web.Cart.checkout;com.shop.Stock.reserve";

const TASK: &str = "java.lang.Thread.run;java.util.concurrent.FutureTask.run;com.shop.Jobs.lambda$start$0;\
    com.shop.Export.nightly;com.shop.Stock.list";

#[test]
fn an_entry_lies_past_servers_filters_proxies_and_lambdas() {
    assert_eq!(entries("", REQUEST, TASK), "com.shop.web.Cart.checkout com.shop.Export.nightly 100");
    let start = "com.shop.Main.main;org.springframework.boot.SpringApplication.run;com.shop.Loader.run";
    assert_eq!(
        entries("", start, "com.shop.Main.main;com.shop.Stock.list"),
        "com.shop.Loader.run com.shop.Main.main 100"
    );
    let sample = "org.springframework.web.Servlet.service;org.springframework.samples.pets.Owners.find";
    assert_eq!(entries("", sample, "java.lang.Thread.run"), "org.springframework.samples.pets.Owners.find [none] 100");
    assert_eq!(entries("", "..com.shop.Deep.down", "com.shop.A.lambda$b$0"), "[truncated] com.shop.A.lambda$b$0 100");
}

#[test]
fn app_corrects_the_guess_however_it_is_typed() {
    let stack = "net.rare.Server.loop;com.shopping.Gate.pass;com.shop.Cart.checkout";
    assert_eq!(entries("", stack, stack), "net.rare.Server.loop net.rare.Server.loop 100");
    for given in ["com.shop", "com.shop.", "com.shop.*", "com/shop/", "org.other,com.shop", "com.shop.Cart"] {
        assert_eq!(entries(&format!("--app {given}"), stack, "a.B.c"), "com.shop.Cart.checkout [none] 100", "{given}");
    }
    let trace = held(|_| {});
    assert!(evtrace("report - --app q", &trace).stderr.contains("--app q matches no frame"));
    assert!(evtrace("report - --app a-b", &trace).stderr.contains("give the name of a package"));
}

#[test]
fn a_finding_says_who_waits_for_whom() {
    let mut scene = Scene::lasting(1000);
    let lock = scene.lock(1, "com.shop.Stock", "");
    scene.duel(lock, ("a", REQUEST), ("b", TASK), 100..200);
    assert_says(
        &scene.bytes(),
        &["com.shop.web.Cart.checkout waits for com.shop.Export.nightly in 100.0% of this time."],
    );
}
