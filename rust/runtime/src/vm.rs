//! What the runtime needs from a JVM.
//!
//! Names cross this boundary as modified UTF-8, and class names in the JVM's own form (`pkg/Class`).
//! The runtime takes its own mutexes inside hooks, so [`JavaThread`], [`Object`] and the weak
//! references of [`Vm`] must never wait for a safepoint in which [`Vm::at_safepoint`] runs its task.

use std::ffi::CStr;
use std::marker::PhantomData;

use evtrace_format::{Cause, Nanos};

use crate::LockRole;
use crate::config::Config;

/// One physical frame. Equal values must mean equal source frames, within one [`Walk::epoch`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct RawFrame {
    /// The method or compiled code.
    pub code: u64,
    /// The place in it.
    pub position: u64,
}

/// The result of [`JavaThread::walk`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Walk {
    /// How many frames were written.
    pub frames: usize,
    /// Whether the outermost frame was reached.
    pub complete: bool,
    /// Changes whenever a [`RawFrame`] may have come to mean something else.
    pub epoch: u64,
}

/// One call, as the source has it.
#[derive(Clone, Copy, Debug)]
pub struct SourceFrame<'a> {
    /// The class.
    pub class: &'a [u8],
    /// The method's name.
    pub method: &'a [u8],
    /// The source file, or empty.
    pub file: &'a [u8],
    /// The line, or zero.
    pub line: u32,
}

/// The result of [`JavaThread::name_lock`].
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// The class that declares the lock's field, and that field's name, with `[]` for an element of it.
    pub field: Option<(Vec<u8>, Vec<u8>)>,
    /// How many of the innermost frames this follows from.
    pub frames: usize,
    /// It holds while each of these classes has this [`JavaThread::subtypes_version`].
    pub premises: Vec<(u64, u64)>,
}

/// The result of [`JavaThread::grip`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grip {
    /// No frame has taken such a lock, or will give one back.
    Free,
    /// A frame stands between calls that may do so.
    Doubtful,
    /// A frame will give one back.
    WillRelease,
    /// A frame has taken one.
    Took,
}

/// A platform or virtual thread that stands still: the caller itself, or any thread in a safepoint.
pub trait JavaThread {
    /// Its `Thread.threadId()`.
    fn id(&self) -> u64;

    /// Whether it is a virtual thread.
    fn is_virtual(&self) -> bool;

    /// A number that changes when its name does, and is cheaper to get. It may also change without cause.
    fn name_version(&self) -> u64;

    /// Its name.
    fn name(&self) -> Vec<u8>;

    /// Fills `frames`, innermost first, until it is full or holds more than `depth` source frames.
    fn walk(&self, frames: &mut [RawFrame], depth: usize) -> Walk;

    /// Shows `each` the source frames of a frame that was just walked, innermost first.
    fn resolve(&self, frame: RawFrame, each: &mut dyn FnMut(SourceFrame));

    /// Reads from the code of frames that were just walked what the lock that it waits for is called. `None` if that
    /// cannot be done now.
    fn name_lock(&self, _frames: &[RawFrame], _role: LockRole) -> Option<Naming> {
        None
    }

    /// Reads from the code of all its frames, just walked, whether it may hold a lock of this class of the JDK.
    fn grip(&self, _frames: &[RawFrame], _lock: &[u8]) -> Option<Grip> {
        None
    }

    /// A number that changes when a class gains a subtype. That is from a [`Naming`] of frames that were just walked
    /// again, in the same epoch.
    fn subtypes_version(&self, _class: u64) -> u64 {
        0
    }
}

/// A reference that does not keep its object alive. It is good until [`Vm::release_weak`] takes it.
#[derive(Debug)]
pub struct Weak(usize);

impl Weak {
    /// Wraps a front end's own handle.
    ///
    /// # Safety
    /// It must be one that the process's [`Vm`] and [`World`] can follow and release, and no other `Weak` may have it.
    pub unsafe fn from_raw(handle: usize) -> Self {
        Self(handle)
    }

    /// What [`Self::from_raw`] was given.
    pub fn raw(&self) -> usize {
        self.0
    }
}

/// A Java object.
pub trait Object {
    /// Where it is, until [`Vm::heap_epoch`] changes.
    fn address(&self) -> usize;

    /// Its class or, for [`LockRole::Initialisation`] and [`LockRole::InitialisationMonitor`], the
    /// class being initialised.
    fn class_name(&self) -> Vec<u8>;

    /// The class that it stands for, unless that is a primitive type. Only a `Class` is asked.
    fn denoted_class(&self) -> Option<Vec<u8>> {
        None
    }

    /// A new weak reference to it, if the VM has room for one.
    fn weak(&self) -> Option<Weak>;
}

/// Asks who holds a monitor, or initialises a class.
#[derive(Clone, Copy, Debug)]
pub struct OwnerQuery<'a> {
    /// The object.
    pub object: &'a Weak,
    /// Which of its locks is meant.
    pub role: LockRole,
    /// The answer: the id of the exclusive owner, or zero if there is none or it cannot be found.
    pub owner: u64,
}

/// A lock's owner, whose stack is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WantedOwner {
    /// The low half of its `Thread.threadId()`.
    pub id: u32,
    /// The answer: whether some platform thread was running it, and has been asked.
    pub found: bool,
}

/// What an idle thread waits in, and the object that it waits on.
pub type Idle<'a> = (Cause, Option<&'a dyn Object>);

/// An object, for as long as the [`World`] that has shown it lasts.
#[derive(Clone, Copy, Debug)]
pub struct Oop<'w>(usize, PhantomData<&'w ()>);

impl Oop<'_> {
    /// Wraps a front end's own handle, unless that is zero.
    ///
    /// # Safety
    /// It must be one that the current [`World`] can follow.
    pub unsafe fn from_raw(handle: usize) -> Option<Self> {
        (handle != 0).then_some(Self(handle, PhantomData))
    }

    /// What [`Self::from_raw`] was given.
    pub fn raw(self) -> usize {
        self.0
    }
}

/// An instance field of a class of the JDK.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The class that declares it.
    pub class: &'static CStr,
    /// Its name.
    pub name: &'static CStr,
    /// Its type, as a class file has that.
    pub descriptor: &'static CStr,
}

/// What a thread is at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is in `LockSupport.park`.
    Parked,
    /// It is a virtual thread that could run, and has no carrier.
    Ready,
    /// It has ended.
    Ended,
    /// Anything else.
    Other,
}

/// The JVM, while every Java thread is stopped. Nothing here may load or initialise a class.
pub trait World {
    /// Answers the queries, and [meets](Self::meet) the threads that it comes across.
    fn find_owners(&self, queries: &mut [OwnerQuery]);

    /// Visits the platform threads, the mounted virtual threads, and those that were [met](Self::meet).
    fn for_each_thread(&self, visit: &mut dyn FnMut(&dyn JavaThread, Option<Idle>));

    /// The ids and objects of the same threads.
    fn threads(&self) -> Vec<(u64, Oop<'_>)>;

    /// Adds a `Thread` that the JVM may not list: an unmounted virtual thread, or one that has ended.
    fn meet(&self, thread: Oop);

    /// What a `Thread` is at.
    fn status(&self, thread: Oop) -> Status;

    /// Whether the program may ever have made a virtual thread. If not, a thread that is not listed has ended.
    fn has_virtual_threads(&self) -> bool;

    /// The object, unless it has died.
    fn resolve(&self, weak: &Weak) -> Option<Oop<'_>>;

    /// What a field refers to. Like the next two, it gives `None` if the object has no such field.
    fn reference(&self, object: Oop, field: &Field) -> Option<Oop<'_>>;

    /// The value of an `int` or a `long`.
    fn number(&self, object: Oop, field: &Field) -> Option<i64>;

    /// An element of the array of objects in a field. The index is taken modulo its length.
    fn element(&self, object: Oop, field: &Field, index: u32) -> Option<Oop<'_>>;

    /// Whether a `Thread` is a virtual one that has a carrier.
    fn is_mounted(&self, thread: Oop) -> bool {
        let (class, name, descriptor) = (c"java/lang/VirtualThread", c"carrierThread", c"Ljava/lang/Thread;");
        self.reference(thread, &Field { class, name, descriptor }).is_some()
    }

    /// Makes each thread ask for [`Recorder::bytes_until_sample`](crate::Recorder::bytes_until_sample)
    /// anew, counted from before its next object.
    fn restart_allocation_sampling(&self) {}
}

/// How far the garbage collector has got.
#[derive(Clone, Copy, Debug)]
pub struct Collections {
    /// How many collections of any kind have begun.
    pub begun: u32,
    /// How long ago the last one ended that looked at the whole heap; or else the age of the heap.
    pub whole_heap_age: Nanos,
}

/// Services of the JVM as a whole.
pub trait Vm: Send + Sync {
    /// Changes whenever objects may have moved or died.
    fn heap_epoch(&self) -> u64;

    /// `None` if the JVM does not tell.
    fn collections(&self) -> Option<Collections>;

    /// Where the object is now, or `None` if it has died.
    fn weak_address(&self, weak: &Weak) -> Option<usize>;

    /// Frees a weak reference.
    fn release_weak(&self, weak: Weak);

    /// Stops every Java thread, runs `task` on some thread, and lets them go on. A front end that cannot
    /// stop them may just run it; what they do meanwhile may then be missing from the trace. The caller is a thread
    /// of the program in a native method, or the ticker.
    fn at_safepoint(&self, task: &mut (dyn FnMut(&dyn World) + Send));

    /// Readies the sources of a recording that is about to start, or says in one line what this JVM cannot do.
    /// It may take out of `config` what only `events=all` asked for.
    fn prepare(&self, _config: &mut Config) -> Result<(), String> {
        Ok(())
    }

    /// Undoes [`Self::prepare`].
    fn conclude(&self) {}

    /// Starts a thread that calls [`TraceManager::run_ticker`](crate::TraceManager::run_ticker), if it can.
    fn start_ticker(&self) -> bool {
        false
    }

    /// Asks threads to walk their own stacks soon, and does not wait for that. It is called by the ticker.
    ///
    /// With `methods`, each thread that runs Java code is to call
    /// [`Recorder::sample_method`](crate::Recorder::sample_method). The `owners`, which are sorted, are to
    /// call [`Recorder::sample_owner`](crate::Recorder::sample_owner). With `unnamed_owner`, so is any
    /// thread that holds a lock which has waiters and does not name its owner.
    fn request_samples(&self, _methods: bool, _owners: &mut [WantedOwner], _unnamed_owner: bool) {}

    /// Whether a thread in a compiled loop answers a request for a sample before the loop is over.
    fn polls_in_loops(&self) -> bool {
        true
    }

    /// The JVM's name and version.
    fn description(&self) -> String;

    /// The program's main class or jar.
    fn program(&self) -> String;

    /// Shows one line to whoever runs the program. It may be called on a thread unknown to the JVM.
    fn warn(&self, message: &str) {
        use std::io::Write;
        let _ = std::io::stderr().write_all(format!("evtrace: warning: {message}\n").as_bytes());
    }
}
