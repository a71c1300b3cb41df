//! Takes a thread's identity and stack, and interns them.

use evtrace_format::{Definition, Frame, Method, MethodId, Stack, StackId, Thread, ThreadId};

use super::{Tables, names};
use crate::vm::{JavaThread, RawFrame, Walk};

const FIRST_CAPACITY: usize = 64;

#[derive(Default)]
struct Recent {
    walked: Vec<RawFrame>,
    cycle: u32,
    id: StackId,
}

/// One thread's scratch space for captures.
#[derive(Default)]
pub(crate) struct Capture {
    /// The first element is no frame: it holds what else decides the meaning of the rest.
    walked: Vec<RawFrame>,
    last: Walk,
    /// The stacks last found, the latest first. They spare most walks the shared tables. There are two,
    /// since a thread tends to wait in one place and release in another.
    recent: [Recent; 2],
    /// The thread last interned, by its Java id, the version of its name, and the cycle.
    thread: Option<((u64, u64, u32), ThreadId)>,
}

impl Capture {
    /// The thread's id in the trace; `None` if the tables are full.
    pub fn thread(&mut self, tables: &Tables, thread: &dyn JavaThread) -> Option<ThreadId> {
        let key = (thread.id(), thread.name_version(), tables.cycle());
        if self.thread.is_none_or(|(cached, _)| cached != key) {
            let described =
                Thread { java_id: key.0, name: names::text(&thread.name()), is_virtual: thread.is_virtual() };
            self.thread = Some((key, ThreadId(tables.intern(Definition::Thread(described))?)));
        }
        self.thread.map(|(_, id)| id)
    }

    /// Lists the physical frames that have the innermost `depth` source frames.
    pub fn walk(&mut self, thread: &dyn JavaThread, depth: usize) -> Walk {
        // The walker does not count frames that turn out to be hidden, so it may need more than `depth`.
        let most = 4 * depth + FIRST_CAPACITY;
        self.walked.resize(self.walked.len().max(FIRST_CAPACITY), RawFrame::default());
        self.last = loop {
            let capacity = self.walked.len();
            let walk = thread.walk(&mut self.walked[1..], depth);
            if walk.complete || walk.frames + 1 < capacity || capacity >= most {
                break walk;
            }
            self.walked.resize(2 * capacity, RawFrame::default());
        };
        self.last
    }

    /// Those frames, and their epoch.
    pub fn last_walk(&self) -> (&[RawFrame], u64) {
        (self.walked.get(1..=self.last.frames).unwrap_or_default(), self.last.epoch)
    }

    /// The id of the innermost `depth` frames of the thread's stack; `None` if the tables are full.
    pub fn stack(&mut self, tables: &Tables, thread: &dyn JavaThread, depth: usize) -> Option<StackId> {
        let walk = self.walk(thread, depth);
        if walk.frames == 0 {
            return Some(StackId::UNKNOWN);
        }
        self.walked[0] = RawFrame { code: walk.epoch, position: (depth as u64) << 1 | u64::from(walk.complete) };
        let walked = &self.walked[..=walk.frames];
        let cycle = tables.cycle();
        if let Some(recent) = self.recent.iter().find(|recent| recent.cycle == cycle && recent.walked == walked) {
            return Some(recent.id);
        }
        let id = tables.find_stack(walked).or_else(|| {
            let mut stack = resolve(tables, thread, &walked[1..], depth)?;
            stack.truncated |= !walk.complete;
            let id = StackId(tables.intern(Definition::Stack(stack))?);
            tables.add_shortcut(walked, id);
            Some(id)
        })?;
        self.recent.swap(0, 1);
        let latest = &mut self.recent[0];
        walked.clone_into(&mut latest.walked);
        (latest.cycle, latest.id) = (cycle, id);
        Some(id)
    }
}

/// Copies the names at once, while the frames keep their classes and code alive.
fn resolve(tables: &Tables, thread: &dyn JavaThread, walked: &[RawFrame], depth: usize) -> Option<Stack> {
    let mut stack = Stack::default();
    let mut full = false;
    for &frame in walked {
        thread.resolve(frame, &mut |source| {
            if stack.frames.len() == depth {
                stack.truncated = true;
                return;
            }
            let (name, file) = (names::text(source.method), names::text(source.file));
            match tables.intern(Definition::Method(Method { class: names::class(source.class), name, file })) {
                Some(id) => stack.frames.push(Frame { method: MethodId(id), line: source.line }),
                None => full = true,
            }
        });
        if full {
            return None;
        }
    }
    stack.frames.shrink_to_fit();
    Some(stack)
}
