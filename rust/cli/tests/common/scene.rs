//! Builds a trace from names.

use std::ops::Range;

use evtrace_format::*;
use tempfile::TempPath;

/// The start of every recording on its own clock, which is at 1970-01-02T00:00:00Z.
const START: u64 = 5_000_000_000;

/// A thread's name, and its one frame as a class, a method and a line.
pub type Actor<'a> = (&'a str, &'a str, &'a str, u32);

/// Times are milliseconds after the start.
pub struct Scene {
    pub info: ChunkInfo,
    definitions: Vec<Definition>,
    pub events: Vec<Event>,
}

fn at(millis: u64) -> Nanos {
    Nanos(START) + Nanos::millis(millis)
}

impl Scene {
    pub fn lasting(millis: u64) -> Self {
        let (wall_offset, program) = (86_400_000_000_000 - START as i64, "App".into());
        let info =
            ChunkInfo { start: at(0), end: at(millis), last: true, wall_offset, pid: 1, program, ..Default::default() };
        Self { info, definitions: Vec::new(), events: Vec::new() }
    }

    pub fn define(&mut self, definition: Definition) -> u32 {
        let known = self.definitions.iter().position(|known| *known == definition);
        1 + known.unwrap_or_else(|| {
            self.definitions.push(definition);
            self.definitions.len() - 1
        }) as u32
    }

    pub fn method(&mut self, class: &str, name: &str) -> MethodId {
        MethodId(self.define(Definition::Method(Method {
            class: class.into(),
            name: name.into(),
            file: "A.java".into(),
        })))
    }

    pub fn actor(&mut self, (thread, class, method, line): Actor) -> (ThreadId, StackId) {
        let java_id = self.define(Definition::text(thread.into())).into();
        let thread = self.define(Definition::Thread(Thread { java_id, name: thread.into(), is_virtual: false }));
        let frames = vec![Frame { method: self.method(class, method), line }];
        (ThreadId(thread), StackId(self.define(Definition::Stack(Stack { frames, truncated: false }))))
    }

    pub fn add(&mut self, millis: u64, body: Body) {
        self.events.push(Event { time: at(millis), body });
    }

    /// `waiter` is blocked by `owner` for all of this time, on a lock of this class.
    pub fn block(mut self, waiter: Actor, class: &str, owner: Actor, millis: Range<u64>) -> Self {
        let serial = self.define(Definition::text(class.into())).into();
        let lock = LockId(self.define(Definition::Lock(Lock {
            serial,
            kind: LockKind::Monitor,
            class: class.into(),
            name: String::new(),
        })));
        let (wait, (thread, stack), zero) = (WaitId(self.events.len() as u32), self.actor(waiter), Nanos::ZERO);
        self.add(millis.start, Body::WaitBegin(WaitBegin { wait, lock, thread, stack, timed: false, age: zero }));
        let ((thread, stack), duration) = (self.actor(owner), Nanos::millis(millis.end - millis.start));
        let (at_least, shared, unfinished, sampling) = (false, false, false, Sampling::Exact);
        let hold =
            Hold { lock, thread, stack, duration, at_least, shared, unfinished, sampling, oldest: zero, length: zero };
        self.add(millis.end, Body::Hold(hold));
        self.add(millis.end, Body::WaitEnd(WaitEnd { wait, outcome: Outcome::Acquired }));
        self
    }

    pub fn last_hold(&mut self) -> &mut Hold {
        let holds = self
            .events
            .iter_mut()
            .filter_map(|event| if let Body::Hold(hold) = &mut event.body { Some(hold) } else { None });
        holds.last().unwrap()
    }

    pub fn allocate(mut self, actor: Actor, class: &str, size: u64, millis: u64) -> Self {
        let ((thread, stack), class) = (self.actor(actor), TextId(self.define(Definition::text(class.into()))));
        let object = millis as u32;
        self.add(
            millis,
            Body::Allocation(Allocation { thread, stack, class, size, interval: 0, in_tlab: true, object, cohort: 0 }),
        );
        self.add(millis, Body::MethodSample(MethodSample { thread, stack, count: 1, interval: Nanos(size) }));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut records, mut encoder, mut events) = (Vec::new(), Encoder::default(), self.events.clone());
        self.info.write(&mut records);
        events.sort_by_key(|event| event.time);
        events.into_iter().for_each(|event| encoder.write(event, &self.definitions, &mut records));
        [chunk::FILE_HEADER.to_vec(), chunk::seal(&records)].concat()
    }

    pub fn file(&self) -> TempPath {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        std::fs::write(&path, self.bytes()).unwrap();
        path
    }
}

pub const FRONT: Actor = ("front-1", "p.Front", "serve", 10);
pub const MIDDLE: Actor = ("middle", "p.Middle", "update", 20);
pub const BACK: Actor = ("back", "p.Back", "flush", 30);

/// In a second, the front waits for the middle for 400 ms. For 300 of those, the middle waits for the back.
pub fn chain() -> Scene {
    Scene::lasting(1000).block(FRONT, "p.Outer", MIDDLE, 100..500).block(MIDDLE, "p.Inner", BACK, 150..450)
}
