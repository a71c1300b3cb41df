//! The tracer's state, of which a process has one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use evtrace_format::{Definition, Lock, LockId, LockKind, Nanos, StackId, TextId, ThreadId};
use parking_lot::Mutex;

use crate::buffers::Pool;
use crate::config::{Config, ConfigError};
use crate::consumer::Consumer;
use crate::control::Control;
use crate::intern::{Capture, Tables, names};
use crate::mode::Mode;
use crate::sources::Sources;
use crate::statistics::Statistics;
use crate::threads::Threads;
use crate::ticker::Ticker;
use crate::vm::{JavaThread, Vm};
use crate::writer::Mailbox;

/// The answer to any request once [`TraceManager::guard`] has caught a panic.
pub const BROKEN: &str = "tracing has stopped after an internal error";

/// A thread, and where in the code it is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Site {
    pub thread: ThreadId,
    pub stack: StackId,
}

/// The tracer's state. It is never freed, since daemon threads run on while the JVM exits.
pub struct TraceManager {
    pub(crate) vm: Box<dyn Vm>,
    /// The configuration as the JVM was given it.
    pub(crate) launch_text: String,
    /// What was given to the latest start.
    pub(crate) start_text: Mutex<String>,
    pub(crate) launch: Config,
    mode: AtomicU32,
    started: AtomicU64,
    /// When the tracer panicked, or zero. It then stays off.
    broken_at: AtomicU64,
    pub(crate) control: Mutex<Control>,
    pub(crate) pool: Pool,
    pub(crate) threads: Threads,
    pub(crate) tables: Tables,
    pub(crate) sources: Sources,
    pub(crate) ticker: Ticker,
    pub(crate) statistics: Statistics,
    pub(crate) mailbox: Mailbox,
    pub(crate) consumer: Consumer,
}

impl TraceManager {
    /// An armed tracer with the given `key=value,...` settings. [`Self::launch`] starts it.
    pub fn new(vm: Box<dyn Vm>, configuration: &str) -> Result<&'static Self, ConfigError> {
        let launch = Config::default().with(configuration)?;
        let budget = launch.budget();
        let manager = Box::leak(Box::new(Self {
            vm,
            launch_text: configuration.into(),
            start_text: Mutex::default(),
            launch,
            mode: 0.into(),
            started: 0.into(),
            broken_at: 0.into(),
            control: Mutex::default(),
            pool: Pool::new(),
            threads: Threads::default(),
            tables: Tables::default(),
            sources: Sources::new(&budget),
            ticker: Ticker::default(),
            statistics: Statistics::default(),
            mailbox: Mailbox::default(),
            consumer: Consumer::default(),
        }));
        manager.name_pools(&manager.launch.pools);
        Ok(manager)
    }

    /// The settings as they were given to [`Self::new`], with the labels that were given to the latest start.
    pub fn configuration(&self) -> String {
        crate::config::with_labels_of(&self.launch_text, &self.start_text.lock())
    }

    /// Whether a recording is under way.
    pub fn is_recording(&self) -> bool {
        self.mode().recording()
    }

    /// Whether a recording with `consumer=java` is under way.
    pub fn is_recording_to_java(&self) -> bool {
        self.mode().to_java()
    }

    /// The address of a `u32` that has the bit of each [`Source`](crate::Source) that is being recorded.
    pub fn mode_address(&self) -> usize {
        self.mode.as_ptr().expose_provenance()
    }

    /// Runs `work`. If it panics, or anything has before, tracing is off and the result is `None`.
    #[inline]
    pub fn guard<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        if self.broken_at().is_some() { None } else { self.catch(work) }
    }

    /// Like [`Self::guard`], but runs `work` after an earlier panic too.
    #[inline]
    pub(crate) fn catch<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| self.break_down()).ok()
    }

    #[cold]
    fn break_down(&self) {
        let now = crate::clock::now().0;
        if self.broken_at.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed).is_ok() {
            self.end_hooks(None);
            self.set_queues_open(false);
            self.mailbox.hurry();
            self.vm.warn(&format!("{BROKEN}; the program goes on"));
        }
    }

    #[inline]
    pub(crate) fn broken_at(&self) -> Option<Nanos> {
        Some(Nanos(self.broken_at.load(Ordering::Relaxed))).filter(|&time| time != Nanos::ZERO)
    }

    #[inline]
    pub(crate) fn mode(&self) -> Mode {
        Mode(self.mode.load(Ordering::SeqCst))
    }

    pub(crate) fn set_mode(&self, mode: Mode) {
        self.mode.store(mode.0, Ordering::SeqCst);
    }

    /// When the current or the last recording began.
    pub(crate) fn started(&self) -> Nanos {
        Nanos(self.started.load(Ordering::Relaxed))
    }

    pub(crate) fn set_started(&self, time: Nanos) {
        self.started.store(time.0, Ordering::Relaxed);
    }

    /// Whether a thread's events are kept out of the trace, because it consumes the trace.
    pub(crate) fn mutes(&self, mode: Mode, thread: u64) -> bool {
        mode.to_java() && self.consumer.is_muted(thread)
    }

    /// Walks a thread's stack. What the tables have no room for is unknown, and counted.
    pub(crate) fn site(&self, capture: &mut Capture, thread: &dyn JavaThread, mode: Mode) -> Site {
        let stack = self.or_unknown(capture.stack(&self.tables, thread, mode.stack_depth()));
        Site { thread: self.or_unknown(capture.thread(&self.tables, thread)), stack }
    }

    /// The id of a lock of which only the class is known.
    pub(crate) fn anonymous_lock(&self, kind: LockKind, class: String) -> LockId {
        self.lock_id(Lock { serial: 0, kind, class, name: String::new() })
    }

    pub(crate) fn lock_id(&self, lock: Lock) -> LockId {
        self.or_unknown(self.tables.intern(Definition::Lock(lock)).map(LockId))
    }

    /// The id of a text in modified UTF-8.
    pub(crate) fn text(&self, text: &[u8]) -> TextId {
        self.text_id(names::text(text))
    }

    pub(crate) fn text_id(&self, text: String) -> TextId {
        self.or_unknown(self.tables.intern(Definition::text(text)).map(TextId))
    }

    pub(crate) fn or_unknown<Id: Default>(&self, interned: Option<Id>) -> Id {
        interned.unwrap_or_else(|| {
            self.statistics.names_dropped.add(1);
            self.mailbox.hurry();
            Id::default()
        })
    }
}
