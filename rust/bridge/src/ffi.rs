//! The boundary between the JVM's C++ and the runtime. Only numbers, plain structs, slices and
//! references cross it. Lock handles and wait ids are zero where there is none.

pub(crate) use bridge::*;

use crate::hooks::*;
use crate::lifecycle::*;
use crate::lock_hooks::{Inspection, register_lock_hooks, run_inspection};
use crate::pools::{is_pool, pool_unwoven, weave_pool};
use crate::sources::*;
use crate::upcalls::{Task, run_task};

#[cxx::bridge(namespace = "evtrace")]
mod bridge {
    /// See `evtrace_runtime::LockRole`.
    #[repr(u8)]
    enum Role {
        Monitor,
        Synchronizer,
        Initialisation,
        InitialisationMonitor,
    }

    /// See `evtrace_runtime::Attempt`. Here a time of zero means now.
    struct Attempt {
        failed_at: u64,
        timed: bool,
        held_shared: bool,
    }

    /// How a wait for a lock ended. The numbers are those of the trace format.
    #[repr(u8)]
    enum Outcome {
        Failed = 0,
        Acquired = 1,
        AcquiredShared = 2,
        TimedOut = 3,
        Interrupted = 4,
    }

    /// What a thread that has no work waits in.
    #[repr(u8)]
    enum Idle {
        No,
        Park,
        Wait,
    }

    #[repr(u8)]
    enum Command {
        Start,
        Dump,
        Stop,
        Status,
    }

    /// A JVM reads the start of a lock's state directly. `layout.rs` holds these against the runtime.
    #[repr(u32)]
    enum LockLayout {
        Armed = 1,
        Resting = 2,
        HandleOffset = 4,
        AcquiredAtOffset = 8,
        UnseenOffset = 64,
        StateBytes = 128,
    }

    /// The same for the word at `mode_address`.
    #[repr(u32)]
    enum ModeBit {
        Locks = 1,
        VmLocks = 16,
        Alloc = 32,
        Compiler = 64,
    }

    /// The sources that a JVM may lack.
    #[repr(u8)]
    enum Source {
        VmLocks,
        Alloc,
        Compiler,
        Pools,
        Steps,
    }

    /// Whether a request succeeded, and the length of the text that was written for the user.
    struct Reply {
        ok: bool,
        length: usize,
    }

    // The rest mirror the types of the same names in `evtrace_runtime`.

    #[derive(Clone, Copy)]
    struct RawFrame {
        code: u64,
        position: u64,
    }

    struct Walk {
        frames: usize,
        complete: bool,
        epoch: u64,
    }

    #[derive(Default)]
    struct SourceFrame<'a> {
        class_name: &'a [u8],
        method: &'a [u8],
        file: &'a [u8],
        line: u32,
        /// The JVM's own pointer to the method, and the offset in that.
        handle: usize,
        offset: usize,
    }

    /// A class or a method, with its superclass or its class; or what an instruction names, with its class if that
    /// is loaded. What it does not have is empty or zero.
    #[derive(Default)]
    struct Declaration<'a> {
        class_name: &'a [u8],
        name: &'a [u8],
        descriptor: &'a [u8],
        flags: u16,
        class_handle: usize,
        code_bytes: usize,
    }

    struct OwnerQuery {
        weak: usize,
        role: Role,
        owner: u64,
    }

    struct Field<'a> {
        class_name: &'a [u8],
        name: &'a [u8],
        descriptor: &'a [u8],
    }

    #[repr(u8)]
    enum Status {
        Parked,
        Ready,
        Ended,
        Other,
    }

    struct WantedOwner {
        id: u32,
        found: bool,
    }

    struct NamedThread<'a> {
        id: u64,
        name: &'a [u8],
        is_virtual: bool,
    }

    struct MethodName<'a> {
        class_name: &'a [u8],
        name: &'a [u8],
    }

    struct Compiled<'a> {
        id: u32,
        compiler: &'a [u8],
        tier: u32,
        method: MethodName<'a>,
        osr: bool,
        start: u64,
        succeeded: bool,
        failure: &'a [u8],
    }

    struct Decision<'a> {
        caller: MethodName<'a>,
        bci: u32,
        line: u32,
        callee: MethodName<'a>,
        inlined: bool,
        reason: &'a [u8],
    }

    // The life of the tracer. Nothing else may be called unless `initialize` has succeeded.
    // `command` and `shut_down` block, so the caller must be in a state that lets a safepoint pass.
    extern "Rust" {
        fn initialize(configuration: &[u8], jvm: &[u8], program: &[u8], error: &mut [u8]) -> Reply;
        fn command(command: Command, arguments: &[u8], text: &mut [u8]) -> Reply;
        fn shut_down();
        /// Binds the natives of `sun.evtracing.EventTracing`, given a `JNIEnv*` and a `jclass`.
        unsafe fn register_natives(env: usize, class_reference: usize) -> bool;
        /// The same for `jdk.internal.vm.LockHooks`.
        unsafe fn register_lock_hooks(env: usize, class_reference: usize) -> bool;
        fn lock_states_address() -> usize;
        fn wants_parks_address() -> usize;
        fn mode_address() -> usize;
        /// It never returns.
        fn run_ticker();

        type Task<'a>;
        unsafe fn run_task<'a>(task: &mut Task<'a>, world: &World);

        type Inspection<'a>;
        unsafe fn run_inspection<'a>(
            inspection: &mut Inspection<'a>,
            recorder: &mut Recorder,
            thread: &Subject,
            object: *const Object,
        );
    }

    // For a class that is about to be loaded. If its name is empty, that is read from the class file.
    extern "Rust" {
        fn is_pool(name: &[u8], class_file: &[u8]) -> bool;
        /// Gives the length of the class file with its hooks, or zero if it gets none. That is written if it fits.
        fn weave_pool(name: &[u8], class_file: &[u8], room: &mut [u8]) -> usize;
        /// Tells the user why it gets none.
        fn pool_unwoven(name: &[u8], class_file: &[u8], reason: &[u8]);
    }

    // The hooks. See the methods of the same names on `Recorder` and `TraceManager`.
    extern "Rust" {
        type Recorder;
        fn recorder_new(owner: u64, for_vm_locks: bool) -> *mut Recorder;
        unsafe fn recorder_delete(recorder: *mut Recorder);

        fn track_lock(object: &Object, role: Role) -> u32;
        fn find_lock(object: &Object, role: Role) -> u32;

        fn begin_wait(
            self: &mut Recorder,
            thread: &Subject,
            lock: u32,
            object: &Object,
            role: Role,
            attempt: Attempt,
        ) -> u32;
        fn begin_wait_for(self: &mut Recorder, thread_id: u64, lock: u32, object: &Object, role: Role) -> u32;
        fn describe_wait(self: &mut Recorder, thread: &Subject, wait: u32);
        fn end_wait(self: &mut Recorder, thread: &Subject, wait: u32, outcome: Outcome);
        fn still_blocked(lock: u32, owner_id: u64);

        fn acquired(lock: u32, thread_id: u64);
        fn releasing(self: &mut Recorder, lock: u32) -> bool;
        fn released(self: &mut Recorder, thread: &Subject);

        /// The subject says what it waits in, and on.
        fn begin_park(self: &mut Recorder, thread: &Subject);
        fn end_park(self: &mut Recorder, thread: &Subject);
        fn wake(self: &mut Recorder, thread: &Subject, sleeper_id: u64);

        fn sample_owner(self: &mut Recorder, thread: &Subject, asked_at: u64);
        fn remounted(self: &mut Recorder, thread: &Subject, may_be_unnamed: bool);
        fn sample_method(self: &mut Recorder, thread: &Subject, ticks: u32);
        fn pause(self: &mut Recorder, start: u64, operation: &[u8], gc: bool);

        fn bytes_until_sample(self: &mut Recorder) -> u64;
        fn sample_allocation(self: &mut Recorder, thread: &Subject, object: &Object, size: u64, in_tlab: bool);

        fn register_phase(number: u32, name: &[u8]);
        fn compiled(self: &mut Recorder, compiled: &Compiled);
        fn phase(self: &mut Recorder, compilation: u32, name: &[u8], level: u32, start: u64);
        fn numbered_phase(self: &mut Recorder, compilation: u32, number: u32, level: u32, start: u64);
        fn inlining(self: &mut Recorder, compilation: u32, decision: &Decision);

        fn armed_vm_lock(address: usize) -> u32;
        fn begin_vm_wait(self: &mut Recorder, thread: &NamedThread, address: usize, name: &[u8]) -> u32;
        fn end_vm_wait(self: &mut Recorder, thread: &NamedThread, wait: u32);
        fn released_vm_lock(self: &mut Recorder, thread: &NamedThread);
    }

    // What the JVM provides. See the traits in `evtrace_runtime::vm`.
    unsafe extern "C++" {
        include!("evtrace_vm.h");

        /// A Java thread that stands still.
        type Subject;
        fn subject_id(subject: &Subject) -> u64;
        fn subject_is_virtual(subject: &Subject) -> bool;
        fn subject_name_version(subject: &Subject) -> u64;
        fn subject_name(subject: &Subject, name: &mut [u8]) -> usize;
        fn subject_walk(subject: &Subject, frames: &mut [RawFrame], depth: usize) -> Walk;
        /// Gives the next source frame of a frame that was just walked. `cursor` starts at zero.
        unsafe fn subject_resolve<'a>(
            subject: &'a Subject,
            frame: RawFrame,
            cursor: &mut i32,
            source: &mut SourceFrame<'a>,
        ) -> bool;
        fn subject_idle(subject: &Subject) -> Idle;
        /// What an idle subject waits on, or null. It lives as long as the subject.
        fn subject_blocker(subject: &Subject) -> *const Object;

        type Object;
        fn object_address(object: &Object) -> usize;
        /// Writes as much of the name as fits, and returns that length. So does `subject_name`.
        fn object_class_name(object: &Object, name: &mut [u8]) -> usize;
        /// The same for the class that a `Class` stands for. Zero for a primitive type.
        fn object_denoted_class(object: &Object, name: &mut [u8]) -> usize;
        /// Zero if there is no room.
        fn object_weak(object: &Object) -> usize;

        // See `evtrace_classfile::naming::Program`. Classes and methods are the JVM's own pointers, which a frame of the
        // subject has led to. A list ends with zero.
        unsafe fn class_declaration<'a>(subject: &'a Subject, class_handle: usize) -> Declaration<'a>;
        unsafe fn class_interface(class_handle: usize, index: usize) -> usize;
        unsafe fn class_method(class_handle: usize, index: usize) -> usize;
        unsafe fn class_field(class_handle: usize, name: &[u8], descriptor: &[u8], flags: &mut u16) -> bool;
        /// Says how many it wrote, or more than there is room for if it could not write all.
        unsafe fn class_subtypes(class_handle: usize, subtypes: &mut [usize]) -> usize;
        unsafe fn method_declaration<'a>(subject: &'a Subject, method: usize) -> Declaration<'a>;
        /// Writes the code as a class file has it, but for the indices of constants.
        unsafe fn method_code(method: usize, code: &mut [u8]);
        /// For an instruction that names a field or a method.
        unsafe fn method_reference<'a>(subject: &'a Subject, method: usize, offset: usize) -> Declaration<'a>;

        type World;
        unsafe fn world_find_owners(world: &World, queries: &mut [OwnerQuery]);
        fn world_thread_count(world: &World) -> usize;
        fn world_thread(world: &World, index: usize) -> &Subject;
        /// The address of that thread's `Thread`, or zero. The functions below take such addresses.
        fn world_thread_object(world: &World, index: usize) -> usize;
        unsafe fn world_meet(world: &World, thread: usize);
        unsafe fn world_status(world: &World, thread: usize) -> Status;
        fn world_has_virtual_threads(world: &World) -> bool;
        /// Zero if the object has died.
        unsafe fn world_resolve(world: &World, weak: usize) -> usize;
        /// Reads an `int`, a `long`, a reference, or the element of an array of them whose index is `index` modulo
        /// its length. Says whether the object has the field.
        unsafe fn world_read(world: &World, object: usize, field: &Field, index: u32, value: &mut i64) -> bool;
        fn world_restart_allocation_sampling(world: &World);

        /// Why the JVM cannot give a source, and what to do instead. Empty if it can.
        fn vm_refusal(source: Source) -> &'static [u8];
        /// Whether a class of this name may be loaded. A dot stands for a `/` or a `$`. The caller is in native code.
        fn vm_has_class(name: &[u8]) -> bool;
        fn vm_heap_epoch() -> u64;
        fn vm_collections_begun() -> u32;
        /// In nanoseconds, since the end of the last collection that looked at the whole heap.
        fn vm_whole_heap_age() -> u64;
        /// Has loops compiled with safepoint polls, unless the user has chosen. No compiler has started yet.
        fn vm_add_polls_to_loops();
        fn vm_polls_in_loops() -> bool;
        /// Zero if the object has died.
        unsafe fn vm_weak_address(weak: usize) -> usize;
        unsafe fn vm_release_weak(weak: usize);
        /// Calls `run_task` in a safepoint.
        fn vm_at_safepoint(task: &mut Task);
        fn vm_start_ticker() -> bool;
        fn vm_request_samples(methods: bool, owners: &mut [WantedOwner], unnamed_owner: bool);
        fn vm_current_thread_id() -> u64;
        /// Never null.
        fn vm_current_recorder() -> *mut Recorder;
        /// Calls `run_inspection` for the calling thread, which is in a native method, given a `jobject` or zero.
        unsafe fn vm_inspect(inspection: &mut Inspection, object: usize);
        /// Whether the calling thread may hold a lock that does not name its owner. It is asked in an inspection.
        fn vm_may_be_unnamed_owner() -> bool;
    }
}
