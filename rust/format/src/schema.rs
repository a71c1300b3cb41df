//! The events. Fields are written in the order given here. A new one goes at the end, and is zero in the traces
//! from before it: zero must mean that it is not known, or what those traces meant.

use crate::field::{Field, choice, events};
use crate::wire::Length;
use crate::{LockId, Malformed, MethodId, Nanos, Record, Sink, StackId, TextId, ThreadId, WaitId, limits};

choice! {
    /// How a wait ended.
    Outcome {
        /// An exception ended it.
        Failed = 0 "failed",
        /// The thread took the lock for itself alone.
        Acquired = 1 "acquired",
        /// The thread took a read lock or a permit.
        AcquiredShared = 2 "acquired-shared",
        /// The time ran out.
        TimedOut = 3 "timed-out",
        /// The thread was interrupted.
        Interrupted = 4 "interrupted",
        /// Another thread ended a wait for work.
        Woken = 5 "woken",
        /// A wait for work ended by itself: by timeout, by interrupt or spuriously.
        NotWoken = 6 "not-woken",
        /// It was still going on when the recording ended.
        Unfinished = 7 "unfinished",
    }
}

choice! {
    /// What a thread was waiting in.
    Cause {
        /// `LockSupport.park`.
        Park = 0 "park",
        /// `Object.wait`.
        Wait = 1 "wait",
        /// `Condition.await`.
        Await = 2 "await",
        /// The acquisition of a lock.
        Lock = 3 "lock",
    }
}

choice! {
    /// What the sampler made of a hold.
    Sampling {
        /// It stands for itself.
        Exact = 0 "exact",
        /// It stands for itself and for the short holds that follow, until the next sample.
        Sample = 1 "sample",
        /// Its stack was not taken; that of the latest sample stands for it.
        Stackless = 2 "stackless",
    }
}

choice! {
    /// What has become of a thread that took a lock and never gave it back.
    Fate {
        /// The trace does not tell which thread it was, but none is in code that could give it back.
        Untraced = 0 "untraced",
        /// It has ended.
        Ended = 1 "ended",
        /// It has gone back to its pool.
        Pooled = 2 "pooled",
        /// It has gone on to other code.
        Elsewhere = 3 "elsewhere",
    }
}

events! {
    /// A thread is blocked on a lock.
    WaitBegin = 16 "wait-begin" {
        /// The wait, until its [`WaitEnd`].
        wait: WaitId,
        /// The lock.
        lock: LockId,
        /// The blocked thread, unless a [`Waiter`] event follows.
        thread: ThreadId,
        /// Its stack, unless a [`Waiter`] event follows.
        stack: StackId,
        /// Whether it will give up after a time.
        timed: bool,
        /// How long it has been blocked already. Not zero when a wait is restated.
        age: Nanos,
    }

    /// Names the thread in a wait that it did not itself report, such as one begun by `notify`.
    Waiter = 17 "waiter" {
        /// The wait.
        wait: WaitId,
        /// The blocked thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// The wait's lock again, since that stack may have given it a name.
        lock: LockId,
    }

    /// A thread is no longer blocked.
    WaitEnd = 18 "wait-end" {
        /// The wait.
        wait: WaitId,
        /// How it ended.
        outcome: Outcome,
    }

    /// A thread releases a lock for which another had to wait.
    Hold = 19 "hold" {
        /// The lock.
        lock: LockId,
        /// The owner.
        thread: ThreadId,
        /// The owner's stack at the release.
        stack: StackId,
        /// How long it held the lock.
        duration: Nanos,
        /// The hold began before anyone waited, so it lasted at least `duration`.
        at_least: bool,
        /// Whether others could hold the lock at the same time.
        shared: bool,
        /// The recording ends here, and the thread still holds the lock.
        unfinished: bool,
        /// What the sampler made of it.
        sampling: Sampling,
        /// For a shared hold, the age of the oldest hold that goes on: no later one starts earlier.
        oldest: Nanos,
        /// If it was sampled on a very hot pool, how long it truly lasted. It stands for as many as fill `duration`.
        length: Nanos,
    }

    /// A wait that is about to end was sampled on a very hot pool. It stands for as many as fill its time.
    WaitLength = 42 "wait-length" {
        /// The wait.
        wait: WaitId,
        /// How long it truly lasted.
        length: Nanos,
    }

    /// A run of short exclusive holds that were not recorded one by one. On a very hot lock, `held` is
    /// estimated from a part of them, and so is `count` where the front end does not count them.
    ShortHolds = 20 "short-holds" {
        /// The lock.
        lock: LockId,
        /// How long ago the first of them began.
        age: Nanos,
        /// The time from then to the end of the last.
        span: Nanos,
        /// The part of `span` in which the lock was held.
        held: Nanos,
        /// How many they were.
        count: u32,
    }

    /// A whole wait, at its end: a wait for work, or one for a lock that has no [`WaitBegin`].
    Wait = 21 "wait" {
        /// The lock, or the object waited on.
        lock: LockId,
        /// The waiting thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// How long it waited.
        duration: Nanos,
        /// What it waited in.
        cause: Cause,
        /// How it ended.
        outcome: Outcome,
        /// The thread that woke it.
        waker: ThreadId,
        /// That thread's stack.
        waker_stack: StackId,
    }

    /// Part of an acquisition that a program made out of parks, with `writeGroupEvent`.
    GroupPart = 22 "group-part" {
        /// The object acquired.
        lock: LockId,
        /// The acquiring thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// The length of this part.
        duration: Nanos,
        /// The thread whose unpark ended this part.
        owner: ThreadId,
        /// That thread's stack.
        owner_stack: StackId,
        /// This part lies after the final unpark.
        handoff: bool,
        /// This part completes the acquisition.
        last: bool,
    }

    /// Events from this time on are missing.
    Loss = 23 "loss" {
        /// For how long. Every wait that is open at the end is restated there.
        span: Nanos,
        /// How many, or zero if a damaged chunk hides the number.
        count: u32,
    }

    /// A sample of a thread that may hold a lock for which others wait.
    Activity = 24 "activity" {
        /// The thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// For how long it has been there: a thread that sleeps or reads is sampled when it returns.
        duration: Nanos,
    }

    /// How a thread that waits for locks or holds them has spent its time since its last such event. For the rest of that
    /// time, it was off the cores by its own choice.
    Scheduled = 33 "scheduled" {
        /// The thread.
        thread: ThreadId,
        /// That time. It is zero at a thread's first event, which tells of its whole life, and for a virtual thread,
        /// whose figures are those of its carrier.
        duration: Nanos,
        /// Its time on a core.
        running: Nanos,
        /// The time in which it was ready, and had no core.
        queued: Nanos,
    }

    /// A quota of CPU time has stopped the process, while some lock was contended.
    Throttled = 34 "throttled" {
        /// It happened within this time before the event.
        span: Nanos,
        /// For how long, summed over the cores.
        stopped: Nanos,
        /// The quota, in thousandths of a core.
        millicores: u32,
    }

    /// With `consumer=java+file`, a flush has given the program the part so far of a wait that is open. It adds nothing
    /// to that wait.
    WaitPart = 53 "wait-part" {
        /// The wait.
        wait: WaitId,
        /// The lock.
        lock: LockId,
        /// The blocked thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// The length of the part.
        duration: Nanos,
        /// In a file, it is always unfinished.
        outcome: Outcome,
    }

    /// The program says that it has done more operations.
    Operations = 51 "operations" {
        /// The time since the last of those that were told before, or since the start.
        span: Nanos,
        /// How many.
        count: u64,
    }

    /// With `precision=exact`, owners have spent time on their stacks, which they would otherwise have had for the program.
    Walked = 52 "walked" {
        /// The time since the last of the walks that were told before, or since the start.
        span: Nanos,
        /// The time of the walks in that.
        walking: Nanos,
    }

    /// A safepoint ends, during which some lock was contended.
    Pause = 25 "pause" {
        /// What the JVM did in it.
        operation: TextId,
        /// Its length, with the time that it took to stop the threads.
        duration: Nanos,
        /// Whether it was the garbage collector's.
        gc: bool,
    }

    /// A sampled object is allocated.
    Allocation = 26 "allocation" {
        /// The thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// The object's class.
        class: TextId,
        /// The object's size in bytes.
        size: u64,
        /// The mean number of bytes between samples, or zero if every object is one.
        interval: u64,
        /// Whether the object lies in the thread's allocation buffer.
        in_tlab: bool,
        /// The number in its [`Collected`] event, or zero if there was no room to track it.
        object: u32,
        /// One more than the number of collections that had begun. Zero if there are no [`Survived`] events.
        cohort: u32,
    }

    /// A sampled object is found to be gone.
    Collected = 27 "collected" {
        /// The number that its [`Allocation`] gave it.
        object: u32,
        /// How long ago the collection ended, if that is known.
        age: Nanos,
    }

    /// Says how far the collections have got. Sampled objects that they found dead are [`Collected`] at the same time.
    Survived = 40 "survived" {
        /// The objects up to this cohort have been through a collection, perhaps only of the young generation.
        cohort: u32,
        /// Those up to this one have been through a collection of the whole heap.
        whole_heap_cohort: u32,
    }

    /// A thread was running Java code.
    MethodSample = 28 "method-sample" {
        /// The thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// For how many ticks of the timer this stands: more than one if the thread was slow to answer.
        count: u32,
        /// The time between ticks.
        interval: Nanos,
    }

    /// A just-in-time compilation ends. Its phases and inlining decisions come before.
    Compilation = 29 "compilation" {
        /// The JVM's number for it.
        compilation: u32,
        /// The compiler's name.
        compiler: TextId,
        /// The tier, from 1 to 4.
        tier: u32,
        /// What was compiled.
        method: MethodId,
        /// Whether the code is entered in a running loop.
        osr: bool,
        /// How long it took.
        duration: Nanos,
        /// Whether it produced code.
        succeeded: bool,
        /// If it did not, why.
        failure: TextId,
    }

    /// A phase of a compilation ends.
    CompilerPhase = 30 "compiler-phase" {
        /// The compilation.
        compilation: u32,
        /// The phase's name.
        phase: TextId,
        /// Within how many other phases it lies.
        level: u32,
        /// How long it took, those within it included.
        duration: Nanos,
    }

    /// A compiler decides whether to inline a call.
    Inlining = 31 "inlining" {
        /// The compilation.
        compilation: u32,
        /// The method that has the call.
        caller: MethodId,
        /// The call's bytecode index.
        bci: u32,
        /// The method called.
        callee: MethodId,
        /// The decision.
        inlined: bool,
        /// The compiler's reason.
        reason: TextId,
        /// The call's source line, or zero.
        line: u32,
    }

    /// As the recording ends, a lock is held though its owner has left the code that took it. The [`Hold`] that
    /// follows has [`Method::leaked`](crate::Method::leaked) for a stack.
    Leak = 36 "leak" {
        /// The lock.
        lock: LockId,
        /// The owner.
        thread: ThreadId,
        /// What has become of it.
        fate: Fate,
        /// Whether it is a read lock or a permit.
        shared: bool,
    }

    /// As the recording ends, a lock's waiters depend on a virtual thread that could run, but gets no carrier.
    Starved = 37 "starved" {
        /// The lock.
        lock: LockId,
        /// The virtual thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
        /// It holds the lock. Otherwise the lock is free, and it is the next to have it.
        holds: bool,
        /// It has been ready for at least this long.
        duration: Nanos,
    }

    /// A virtual thread occupies a carrier, while another is [`Starved`].
    Mounted = 38 "mounted" {
        /// The virtual thread.
        thread: ThreadId,
        /// Its stack.
        stack: StackId,
    }

    /// As the recording ends, a thread has a read lock or the like that no other will give back for it. If it waits
    /// for that same lock, it had this hold before.
    Keeper = 39 "keeper" {
        /// The lock.
        lock: LockId,
        /// The thread.
        thread: ThreadId,
    }

    /// A thread releases a lock that has ever had a waiter, whether or not it has one now.
    Section = 46 "section" {
        /// The lock.
        lock: LockId,
        /// The owner.
        thread: ThreadId,
        /// The owner's stack at the release, unless `count` is zero.
        stack: StackId,
        /// How long it held the lock.
        duration: Nanos,
        /// The held time for which it stands: its own, or also that of the thread's skipped holds.
        held: Nanos,
        /// For how many holds it stands. None, if another section stands for this one.
        count: u32,
        /// For how long the lock was free while the thread waited to begin those holds.
        handoff: Nanos,
        /// How many read locks or permits it gives back. Zero for an exclusive hold.
        permits: u32,
        /// How many were out, these included.
        taken: u32,
        /// Its beginning was not seen, and is only guessed.
        begun_unseen: bool,
        /// The lock's permits are not always given back by the thread that took them.
        passed_on: bool,
    }

    /// The [`Wait`] that follows ended later than its waker's `unpark`.
    Woken = 47 "woken" {
        /// The thread that waited.
        thread: ThreadId,
        /// How long ago it was unparked.
        age: Nanos,
    }

    /// How a thread has spent a stretch of time: first on a core, then asleep or blocked, then waiting for a core.
    Ran = 48 "ran" {
        /// Its `Thread.threadId()`.
        thread: u64,
        /// How long ago the stretch ended.
        age: Nanos,
        /// Its length.
        duration: Nanos,
        /// The first of its parts.
        running: Nanos,
        /// The last.
        queued: Nanos,
        /// Whether it ran on a carrier of virtual threads, or is one.
        on_carrier: bool,
    }

    /// The cores that the process may run on.
    Cores = 49 "cores" {
        /// How many they are.
        count: u32,
        /// The process's quota of CPU time, in thousandths of a core. Zero if it has none.
        quota: u32,
        /// The CPU time that it has used so far.
        used: Nanos,
        /// For how long those cores have been idle so far, together.
        idle: Nanos,
    }
}

/// Tags from this one up are events, and begin with a time.
pub(crate) const FIRST_EVENT_TAG: u64 = 16;

/// Wraps the record of an event that has not ended. It counts only if the recording is cut off after its chunk.
pub(crate) const PENDING_TAG: u64 = 32;

/// Something that happened, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// When it happened.
    pub time: Nanos,
    /// What happened.
    pub body: Body,
}

impl Event {
    /// The same hold or wait, had it gone on until `time`.
    pub fn prolonged(mut self, time: Nanos) -> Self {
        let more = time - self.time;
        match &mut self.body {
            Body::Hold(hold) => (hold.duration, hold.oldest) = (hold.duration + more, hold.oldest + more),
            Body::Wait(wait) => wait.duration += more,
            Body::Starved(starved) => starved.duration += more,
            _ => {}
        }
        Self { time, ..self }
    }

    /// Appends this as a record of at most [`limits::EVENT_BYTES`], with its time counted from `base`.
    pub fn write(&self, base: Nanos, out: &mut impl Sink) {
        let delta = (self.time - base).0;
        let mut length = Length(0);
        length.put_varint(delta);
        self.body.write_fields(&mut length);
        out.put_varint(self.body.tag());
        out.put_varint(length.0);
        out.put_varint(delta);
        self.body.write_fields(out);
    }

    /// Decodes a record whose time is counted from `base`, and moves `base` to that time.
    /// Gives `None` for a record that is not an event of a known type.
    #[inline(always)]
    pub fn read(record: Record, base: &mut Nanos) -> Result<Option<Self>, Malformed> {
        Self::read_into(record, base, |event| event)
    }

    /// Like [`Self::read`], but gives the event to `take`.
    #[inline(always)]
    pub(crate) fn read_into<T>(
        mut record: Record,
        base: &mut Nanos,
        take: impl FnOnce(Self) -> T,
    ) -> Result<Option<T>, Malformed> {
        if record.is_definition() {
            return Ok(None);
        }
        *base += Nanos::read(&mut record.body)?;
        if base.0 >= limits::NANOS {
            return Err(Malformed("a time is out of range"));
        }
        Body::read_fields(
            record.tag,
            &mut record.body,
            #[inline(always)]
            |body| take(Self { time: *base, body }),
        )
    }
}
