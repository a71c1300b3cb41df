//! A JVM made of plain values.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use evtrace_format::{Body, Catalog, Cause, Event, Item, Nanos, StackId, Summary, TraceReader};
use evtrace_runtime::vm::*;
use evtrace_runtime::{Attempt, LockHandle, LockRole, Outcome, Recorder, Target, TraceManager, WaitId};

/// Waits for another thread's work. The limit only makes a test fail that would hang.
#[track_caller]
pub fn await_that(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never came true");
        std::thread::yield_now();
    }
}

/// The frame in which a pool's worker waits for work.
pub const GET_TASK: u64 = u64::MAX;

/// A thread whose frames, innermost first, are the methods `m<number>`.
#[derive(Clone)]
pub struct MockThread(pub u64, pub Vec<u64>);

impl JavaThread for MockThread {
    fn id(&self) -> u64 {
        self.0
    }

    fn is_virtual(&self) -> bool {
        false
    }

    fn name_version(&self) -> u64 {
        0
    }

    fn name(&self) -> Vec<u8> {
        format!("t{}", self.0).into()
    }

    fn walk(&self, frames: &mut [RawFrame], depth: usize) -> Walk {
        let count = self.1.len().min(frames.len()).min(depth + 1);
        frames.iter_mut().zip(&self.1[..count]).for_each(|(frame, &code)| *frame = RawFrame { code, position: 0 });
        Walk { frames: count, complete: count == self.1.len(), epoch: 0 }
    }

    fn resolve(&self, frame: RawFrame, each: &mut dyn FnMut(SourceFrame)) {
        let (class, method) = match frame.code {
            GET_TASK => ("java/util/concurrent/ThreadPoolExecutor", "getTask".into()),
            code => ("p/C", format!("m{code}")),
        };
        each(SourceFrame { class: class.as_bytes(), method: method.as_bytes(), file: b"C.java", line: 1 });
    }
}

/// What a census can read. A thread's object is at the address that is its id.
#[derive(Default)]
pub struct Objects {
    /// By the object's address and the field's name, which for an array has the index too.
    pub fields: HashMap<(usize, String), i64>,
    pub threads: Vec<(MockThread, Status)>,
    pub has_virtual_threads: bool,
}

#[derive(Default)]
pub struct Heap {
    /// By weak reference: the object's address, or zero once it is dead.
    pub addresses: Mutex<Vec<usize>>,
    pub epoch: AtomicU64,
    pub collections: Mutex<Option<Collections>>,
    pub released: AtomicUsize,
    pub safepoints: AtomicUsize,
    pub warnings: Mutex<Vec<String>>,
    /// The thread that holds every lock in a snapshot.
    pub owner: Mutex<Option<MockThread>>,
    pub world: Mutex<Objects>,
    /// Threads that a snapshot finds idle. One with a recorder parks only then, as the agent's world goes on.
    pub idle: Mutex<Vec<(MockThread, Option<Recorder>)>>,
    /// Set only if the VM can run a ticker.
    ticker_of: OnceLock<&'static TraceManager>,
    /// The owners that the ticker has asked for. None is ever found.
    pub asked: Mutex<Vec<u32>>,
}

pub struct MockObject<'a>(pub &'a Heap, pub usize);

impl Object for MockObject<'_> {
    fn address(&self) -> usize {
        self.1
    }

    fn class_name(&self) -> Vec<u8> {
        b"p/L".into()
    }

    fn weak(&self) -> Option<Weak> {
        let mut addresses = self.0.addresses.lock().unwrap();
        addresses.push(self.1);
        // SAFETY: the number is new, and is what `MockVm` takes.
        Some(unsafe { Weak::from_raw(addresses.len() - 1) })
    }
}

struct MockVm(Arc<Heap>);

impl Vm for MockVm {
    fn heap_epoch(&self) -> u64 {
        self.0.epoch.load(SeqCst)
    }

    fn collections(&self) -> Option<Collections> {
        *self.0.collections.lock().unwrap()
    }

    fn weak_address(&self, weak: &Weak) -> Option<usize> {
        Some(self.0.addresses.lock().unwrap()[weak.raw()]).filter(|&address| address != 0)
    }

    fn release_weak(&self, _: Weak) {
        self.0.released.fetch_add(1, SeqCst);
    }

    fn at_safepoint(&self, task: &mut (dyn FnMut(&dyn World) + Send)) {
        self.0.safepoints.fetch_add(1, SeqCst);
        task(self);
    }

    fn start_ticker(&self) -> bool {
        self.0.ticker_of.get().map(|&manager| std::thread::spawn(|| manager.run_ticker())).is_some()
    }

    fn request_samples(&self, _: bool, owners: &mut [WantedOwner], _: bool) {
        self.0.asked.lock().unwrap().extend(owners.iter().map(|owner| owner.id));
    }

    fn description(&self) -> String {
        "mock".into()
    }

    fn program(&self) -> String {
        "Main".into()
    }

    fn warn(&self, message: &str) {
        self.0.warnings.lock().unwrap().push(message.into());
    }
}

fn oop<'w>(address: i64) -> Option<Oop<'w>> {
    // SAFETY: the mock only compares addresses.
    unsafe { Oop::from_raw(address as usize) }
}

impl World for MockVm {
    fn find_owners(&self, queries: &mut [OwnerQuery]) {
        queries
            .iter_mut()
            .for_each(|query| query.owner = self.0.owner.lock().unwrap().as_ref().map_or(0, |owner| owner.0));
    }

    fn for_each_thread(&self, visit: &mut dyn FnMut(&dyn JavaThread, Option<Idle>)) {
        self.0.owner.lock().unwrap().iter().for_each(|owner| visit(owner, None));
        self.0.world.lock().unwrap().threads.iter().for_each(|(thread, _)| visit(thread, None));
        for (thread, recorder) in self.0.idle.lock().unwrap().iter_mut() {
            recorder.iter_mut().for_each(|recorder| recorder.begin_park(thread, (Cause::Park, None)));
            visit(thread, Some((Cause::Park, None)));
        }
    }

    fn threads(&self) -> Vec<(u64, Oop<'_>)> {
        let world = self.0.world.lock().unwrap();
        world.threads.iter().filter_map(|(thread, _)| Some((thread.0, oop(thread.0 as i64)?))).collect()
    }

    fn meet(&self, _: Oop) {}

    fn status(&self, thread: Oop) -> Status {
        self.0.world.lock().unwrap().threads.iter().find(|it| it.0.0 == thread.raw() as u64).unwrap().1
    }

    fn has_virtual_threads(&self) -> bool {
        self.0.world.lock().unwrap().has_virtual_threads
    }

    fn resolve(&self, weak: &Weak) -> Option<Oop<'_>> {
        oop(self.weak_address(weak)? as i64)
    }

    fn reference(&self, object: Oop, field: &Field) -> Option<Oop<'_>> {
        oop(self.number(object, field)?)
    }

    fn number(&self, object: Oop, field: &Field) -> Option<i64> {
        self.0.world.lock().unwrap().fields.get(&(object.raw(), field.name.to_str().unwrap().into())).copied()
    }

    /// Each array has sixteen.
    fn element(&self, object: Oop, field: &Field, index: u32) -> Option<Oop<'_>> {
        let name = format!("{}[{}]", field.name.to_str().unwrap(), index % 16);
        oop(*self.0.world.lock().unwrap().fields.get(&(object.raw(), name))?)
    }
}

pub struct Jvm {
    pub manager: &'static TraceManager,
    pub heap: Arc<Heap>,
    pub file: PathBuf,
    _folder: tempfile::TempDir,
}

impl Jvm {
    pub fn launch(settings: &str) -> Self {
        let (folder, heap) = (tempfile::tempdir().unwrap(), Arc::<Heap>::default());
        let file = folder.path().join("trace.evt");
        let is_fileless = settings.contains("consumer=java") && !settings.contains("+file");
        let named = if is_fileless { String::new() } else { format!("file={}", file.display()) };
        let manager = TraceManager::new(Box::new(MockVm(heap.clone())), &format!("{named},{settings}")).unwrap();
        manager.launch().unwrap();
        Self { manager, heap, file, _folder: folder }
    }

    pub fn launch_with_ticker(settings: &str) -> Self {
        let jvm = Self::launch("start=manual");
        jvm.heap.ticker_of.get_or_init(|| jvm.manager);
        jvm.manager.start(settings).unwrap();
        jvm
    }

    pub fn lock(&self, address: usize) -> LockHandle {
        self.manager.track_lock(&MockObject(&self.heap, address), LockRole::Monitor).unwrap()
    }

    pub fn thread(&self, id: u64, frames: &[u64]) -> Actor {
        Actor { recorder: Recorder::new(self.manager, id), thread: MockThread(id, frames.into()) }
    }

    pub fn statistic(&self, name: &str) -> u64 {
        self.manager.statistics().into_iter().find(|&(key, _)| key == name).unwrap().1
    }

    pub fn warnings(&self) -> Vec<String> {
        self.heap.warnings.lock().unwrap().clone()
    }

    /// A wait's two events and its owner's one, which are in the file when this returns.
    pub fn write_wait(&self, frame: u64) {
        let (lock, mut actor) = (self.lock(8), self.thread(2, &[frame]));
        actor.time_out(lock);
        actor.release(lock);
        self.manager.flush().unwrap();
    }

    pub fn stop(&self) -> Trace {
        self.manager.stop().unwrap();
        Trace::read(&self.file)
    }
}

pub struct Actor {
    pub recorder: Recorder,
    pub thread: MockThread,
}

impl Actor {
    pub fn block(&mut self, lock: LockHandle) -> WaitId {
        self.recorder.begin_wait(&self.thread, Target::Tracked(lock), Attempt::default())
    }

    pub fn unblock(&mut self, wait: WaitId, outcome: Outcome) {
        self.recorder.end_wait(&self.thread, wait, outcome);
    }

    pub fn release(&mut self, lock: LockHandle) {
        if self.recorder.releasing(lock) {
            self.recorder.released(&self.thread);
        }
    }

    /// Produces two events.
    pub fn time_out(&mut self, lock: LockHandle) {
        let wait = self.block(lock);
        self.unblock(wait, Outcome::TimedOut);
    }
}

pub struct Trace {
    pub events: Vec<Event>,
    /// Apart from the others, since the machine's speed decides which there are.
    pub of_the_kernel: Vec<Event>,
    pub catalog: Catalog,
    pub summary: Summary,
    pub recordings: usize,
    /// When the last of them ends.
    pub end: Nanos,
}

impl Trace {
    pub fn read(file: &std::path::Path) -> Self {
        let mut catalog = Catalog::default();
        let mut reader = TraceReader::open(std::fs::File::open(file).unwrap(), &mut catalog).unwrap();
        let items: Vec<_> = std::iter::from_fn(|| reader.next(&mut catalog)).collect();
        let events = items.iter().filter_map(|item| if let Item::Event(event) = item { Some(*event) } else { None });
        let recordings = items.iter().filter(|item| matches!(item, Item::Start(_))).count();
        let end = if let Some(&Item::End(end)) = items.last() { end } else { Nanos::ZERO };
        let (of_the_kernel, events) =
            events.partition(|event| matches!(event.body, Body::Scheduled(_) | Body::Throttled(_)));
        Self { events, of_the_kernel, catalog, summary: reader.summary().clone(), recordings, end }
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.events.iter().map(|event| event.body.name()).collect()
    }

    pub fn holds(&self) -> Vec<evtrace_format::Hold> {
        self.events
            .iter()
            .filter_map(|event| if let Body::Hold(hold) = event.body { Some(hold) } else { None })
            .collect()
    }

    /// The innermost method of each wait that begins, or is restated.
    pub fn waiters(&self) -> Vec<&str> {
        let begins =
            self.events.iter().filter_map(|it| if let Body::WaitBegin(begin) = it.body { Some(begin) } else { None });
        begins.map(|begin| self.top(begin.stack)).collect()
    }

    /// The name of a stack's innermost method.
    pub fn top(&self, stack: StackId) -> &str {
        &self.catalog.method(self.catalog.stack(stack).unwrap().frames[0].method).unwrap().name
    }
}
