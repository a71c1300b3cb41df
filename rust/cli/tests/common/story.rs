//! Adds waits and holds with whole stacks to a scene.

use std::ops::Range;

use evtrace_format::*;

use super::scene::Scene;

/// A thread's name and its stack, outermost first, as `p.Main.run:3;p.Shop.buy:7`.
pub type Who<'a> = (&'a str, &'a str);

impl Scene {
    /// It is a monitor, unless its class is a synchronizer's.
    pub fn lock(&mut self, serial: u64, class: &str, name: &str) -> LockId {
        let kind = if class.ends_with("Sync") { LockKind::Lock } else { LockKind::Monitor };
        LockId(self.define(Definition::Lock(Lock { serial, kind, class: class.into(), name: name.into() })))
    }

    pub fn who(&mut self, (thread, stack): Who) -> (ThreadId, StackId) {
        let truncated = stack.starts_with("..");
        let frame = |frame: &str| {
            let (method, line) = frame.split_once(':').unwrap_or((frame, "1"));
            let (class, name) = method.rsplit_once('.').unwrap();
            Frame { method: self.method(class, name), line: line.parse().unwrap() }
        };
        let frames = stack.trim_start_matches("..").rsplit(';').map(frame).collect();
        (self.actor((thread, "", "", 0)).0, StackId(self.define(Definition::Stack(Stack { frames, truncated }))))
    }

    /// A wait that goes on for ever. Its id is that of its thread.
    pub fn begin(&mut self, lock: LockId, who: Who, millis: u64) -> WaitId {
        let (thread, stack) = self.who(who);
        let wait = WaitId(thread.0);
        self.add(millis, Body::WaitBegin(WaitBegin { wait, lock, thread, stack, ..WaitBegin::default() }));
        wait
    }

    /// Give the holds that end with it first.
    pub fn wait(&mut self, lock: LockId, who: Who, millis: Range<u64>) {
        let wait = self.begin(lock, who, millis.start);
        self.add(millis.end, Body::WaitEnd(WaitEnd { wait, outcome: Outcome::Acquired }));
    }

    pub fn hold(&mut self, lock: LockId, who: Who, millis: Range<u64>) -> &mut Hold {
        let ((thread, stack), duration) = (self.who(who), Nanos::millis(millis.end - millis.start));
        self.add(millis.end, Body::Hold(Hold { lock, thread, stack, duration, ..Hold::default() }));
        self.last_hold()
    }

    pub fn duel(&mut self, lock: LockId, waiter: Who, owner: Who, millis: Range<u64>) {
        self.hold(lock, owner, millis.clone());
        self.wait(lock, waiter, millis);
    }

    /// Give it before its hold.
    pub fn doing(&mut self, who: Who, millis: Range<u64>) {
        let ((thread, stack), duration) = (self.who(who), Nanos::millis(millis.end - millis.start));
        self.add(millis.end, Body::Activity(Activity { thread, stack, duration }));
    }

    /// The trace of this scene, which a later one continues as the next chunk.
    pub fn followed_by(mut self, mut later: Scene) -> Vec<u8> {
        (self.info.last, self.info.settled) = (false, self.info.end);
        (later.info.sequence, later.info.start) = (self.info.sequence + 1, self.info.end);
        [self.bytes(), later.bytes().split_off(chunk::FILE_HEADER.len())].concat()
    }
}
