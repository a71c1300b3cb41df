//! The definitions of all chunks read so far, with one id for each distinct thing.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use crate::{ChunkInfo, Lock, LockId, Method, MethodId, Nanos, ProcessId, Stack, StackId, TextId, Thread, ThreadId};

/// A traced JVM.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Process {
    /// Its main class or jar, or empty.
    pub program: String,
    /// Its id, which a process on another host or in another container may have too.
    pub pid: u32,
    /// The name of its trace, as given to [`Catalog::name_trace`].
    pub trace: String,
    /// Those of its recording. Each set of labels makes a process of its own.
    pub labels: Vec<(String, String)>,
}

#[derive(Debug)]
struct Pool<T> {
    items: Vec<Arc<T>>,
    ids: HashMap<Arc<T>, u32>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ids: HashMap::default() }
    }
}

impl<T: Eq + Hash> Pool<T> {
    fn add(&mut self, item: T) -> u32 {
        if let Some(&id) = self.ids.get(&item) {
            return id;
        }
        let item = Arc::new(item);
        self.items.push(Arc::clone(&item));
        self.ids.insert(item, self.items.len() as u32);
        self.items.len() as u32
    }

    fn get(&self, id: u32) -> Option<&T> {
        self.items.get(id.checked_sub(1)? as usize).map(Arc::as_ref)
    }
}

/// What the ids in decoded events stand for. One catalog can serve many traces.
#[derive(Debug, Default)]
pub struct Catalog {
    methods: Pool<Method>,
    stacks: Pool<Stack>,
    threads: Pool<Thread>,
    /// Serial numbers are per process, so each lock is kept with the number of its trace.
    locks: Vec<(u32, Lock)>,
    /// A lock that has a serial number is here without its name, which may come later.
    lock_ids: HashMap<(u32, Lock), LockId>,
    processes: Pool<Process>,
    trace: u32,
    trace_name: String,
    own_packages: Vec<String>,
    current_process: ProcessId,
    /// For the recording that is being read: from when on each offset of the wall clock holds.
    clock: Vec<(Nanos, i64)>,
}

impl Catalog {
    /// The method with this id.
    pub fn method(&self, id: MethodId) -> Option<&Method> {
        self.methods.get(id.0)
    }

    /// The text with this id.
    pub fn text(&self, id: TextId) -> Option<&str> {
        self.methods.get(id.0).map(|text| text.name.as_str())
    }

    /// The stack with this id.
    pub fn stack(&self, id: StackId) -> Option<&Stack> {
        self.stacks.get(id.0)
    }

    /// The thread with this id.
    pub fn thread(&self, id: ThreadId) -> Option<&Thread> {
        self.threads.get(id.0)
    }

    /// The lock with this id.
    pub fn lock(&self, id: LockId) -> Option<&Lock> {
        self.locks.get(id.0.checked_sub(1)? as usize).map(|(_, lock)| lock)
    }

    /// Which of the traces read into this catalog has the lock, counting from one.
    pub fn trace_of(&self, id: LockId) -> Option<u32> {
        self.locks.get(id.0.checked_sub(1)? as usize).map(|&(trace, _)| trace)
    }

    /// The process with this id.
    pub fn process(&self, id: ProcessId) -> Option<&Process> {
        self.processes.get(id.0)
    }

    /// The process whose recording is being read, from its [`Item::Start`](crate::Item::Start) on.
    #[inline]
    pub fn current_process(&self) -> ProcessId {
        self.current_process
    }

    /// What to add to a time of the recording that is being read, to get nanoseconds since 1970. It changes where
    /// the machine's clock was set.
    pub fn wall_offset(&self, time: Nanos) -> i64 {
        let later = self.clock.partition_point(|&(since, _)| since <= time);
        self.clock.get(later.saturating_sub(1)).map_or(0, |&(_, offset)| offset)
    }

    /// Each such offset so far, after the time from which it holds.
    pub fn wall_offsets(&self) -> &[(Nanos, i64)] {
        &self.clock
    }

    /// Says which packages are the traced program's own, and no library's.
    pub fn set_own_packages(&mut self, packages: &[String]) {
        self.own_packages = packages.into();
    }

    /// What [`Self::set_own_packages`] was given.
    pub fn own_packages(&self) -> &[String] {
        &self.own_packages
    }

    /// Gives a name, such as its path, to the trace that is read next.
    pub fn name_trace(&mut self, name: &str) {
        self.trace_name = name.into();
    }

    /// The id of `method`, which is added if it is new.
    pub fn add_method(&mut self, method: Method) -> MethodId {
        MethodId(self.methods.add(method))
    }

    /// The id of `stack`, which is added if it is new.
    pub fn add_stack(&mut self, stack: Stack) -> StackId {
        StackId(self.stacks.add(stack))
    }

    /// The id of `thread`, which is added if it is new.
    pub fn add_thread(&mut self, thread: Thread) -> ThreadId {
        ThreadId(self.threads.add(thread))
    }

    /// The id of `lock`, which is added if it is new to the current trace. One that had no name yet keeps its id,
    /// and gains the name.
    pub fn add_lock(&mut self, mut lock: Lock) -> LockId {
        let name = if lock.serial == 0 { lock.name.clone() } else { std::mem::take(&mut lock.name) };
        let id = *self.lock_ids.entry((self.trace, lock)).or_insert_with_key(|key| {
            self.locks.push(key.clone());
            LockId(self.locks.len() as u32)
        });
        let (_, known) = &mut self.locks[id.0 as usize - 1];
        if known.name.is_empty() {
            known.name = name;
        }
        id
    }

    pub(crate) fn begin_trace(&mut self) {
        self.trace += 1;
    }

    pub(crate) fn begin_recording(&mut self, info: &ChunkInfo) {
        let (program, labels) = (info.program.clone(), info.labels.clone());
        let process = Process { program, pid: info.pid, trace: self.trace_name.clone(), labels };
        self.current_process = ProcessId(self.processes.add(process));
        self.clock.clear();
    }

    pub(crate) fn set_clock(&mut self, since: Nanos, offset: i64) {
        if self.clock.last().is_none_or(|&(_, last)| last != offset) {
            self.clock.push((since, offset));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::LockKind;

    fn lock(serial: u64, name: &str) -> Lock {
        Lock { serial, kind: LockKind::Monitor, class: "p.L".into(), name: name.into() }
    }

    #[test]
    fn a_lock_keeps_its_id_when_it_gains_a_name() {
        let mut catalog = Catalog::default();
        let id = catalog.add_lock(lock(1, ""));
        assert_eq!(catalog.add_lock(lock(1, "p.A.guard")), id);
        assert_eq!(catalog.add_lock(lock(1, "")), id);
        assert_eq!(catalog.lock(id), Some(&lock(1, "p.A.guard")));
        assert_ne!(catalog.add_lock(lock(2, "p.A.guard")), id);
    }

    #[test]
    fn locks_without_serial_numbers_differ_by_name() {
        let mut catalog = Catalog::default();
        let ids = ["", "p.A.guard", "p.B.guard"].map(|name| catalog.add_lock(lock(0, name)));
        assert_eq!(ids.map(|id| catalog.lock(id).unwrap().name.as_str()), ["", "p.A.guard", "p.B.guard"]);
    }
}
