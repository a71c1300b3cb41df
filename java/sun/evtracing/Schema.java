// Generated from rust/format/src/schema.rs by `cargo test -p evtrace-format`.

package sun.evtracing;

/** The trace format's numbers. Each event has its tag and the position of each field. */
interface Schema {
    int METHOD = 2, STACK = 3, THREAD = 4, LOCK = 5;
    int STACK_TRUNCATED = 1, STACK_CONTINUES = 2;
    int FIRST_EVENT = 16;
    int MOST_FIELDS = 11;
    long VM_SERIAL = 281474976710656L;

    interface File {
        byte[] MAGIC = {69, 86, 84, 82, 65, 67, 69, 0}, CHUNK_MAGIC = {69, 86, 99, 104};
        int HEADER_BYTES = 12, MAJOR_VERSION = 1;
        int CHUNK = 1, LABEL = 55, PENDING = 32;
        int MOST_STORED_BYTES = 18874368, MOST_RECORD_BYTES = 16777216;
        long SLACK_NANOS = 1000000000L;
    }
    interface Envelope { int BYTES = 20, MAGIC = 0, STORED_BYTES = 4, RECORD_BYTES = 8, CHECKSUM = 12, OWN_CHECKSUM = 16; }
    record ChunkInfo(long sequence, long start, long end, long settled, boolean last, long wallOffset, long pid, String jvm, String program, String settings, boolean keepsPending, long shortfall, long droppedNames, long clockMoved, boolean unpolledLoops, boolean continued) {
        ChunkInfo(Records in) { this(in.number(), in.number(), in.number(), in.number(), in.number() != 0, in.number(), in.number(), in.string(), in.string(), in.string(), in.number() != 0, in.number(), in.number(), in.number(), in.number() != 0, in.number() != 0); }
    }

    enum Cause { PARK, WAIT, AWAIT, LOCK }
    enum LockKind { BLOCKER, MONITOR, LOCK, POOL }
    enum Outcome { FAILED, ACQUIRED, ACQUIRED_SHARED, TIMED_OUT, INTERRUPTED, WOKEN, NOT_WOKEN, UNFINISHED }
    enum Sampling { EXACT, SAMPLE, STACKLESS }

    interface WaitBegin { int TAG = 16, WAIT = 0, LOCK = 1, THREAD = 2, STACK = 3, TIMED = 4, AGE = 5; }
    interface Waiter { int TAG = 17, WAIT = 0, THREAD = 1, STACK = 2, LOCK = 3; }
    interface WaitEnd { int TAG = 18, WAIT = 0, OUTCOME = 1; }
    interface Hold { int TAG = 19, LOCK = 0, THREAD = 1, STACK = 2, DURATION = 3, AT_LEAST = 4, SHARED = 5, UNFINISHED = 6, SAMPLING = 7, OLDEST = 8, LENGTH = 9; }
    interface WaitLength { int TAG = 42, WAIT = 0, LENGTH = 1; }
    interface ShortHolds { int TAG = 20, LOCK = 0, AGE = 1, SPAN = 2, HELD = 3, COUNT = 4; }
    interface Wait { int TAG = 21, LOCK = 0, THREAD = 1, STACK = 2, DURATION = 3, CAUSE = 4, OUTCOME = 5, WAKER = 6, WAKER_STACK = 7; }
    interface GroupPart { int TAG = 22, LOCK = 0, THREAD = 1, STACK = 2, DURATION = 3, OWNER = 4, OWNER_STACK = 5, HANDOFF = 6, LAST = 7; }
    interface Loss { int TAG = 23, SPAN = 0, COUNT = 1; }
    interface Activity { int TAG = 24, THREAD = 0, STACK = 1, DURATION = 2; }
    interface Scheduled { int TAG = 33, THREAD = 0, DURATION = 1, RUNNING = 2, QUEUED = 3; }
    interface Throttled { int TAG = 34, SPAN = 0, STOPPED = 1, MILLICORES = 2; }
    interface WaitPart { int TAG = 53, WAIT = 0, LOCK = 1, THREAD = 2, STACK = 3, DURATION = 4, OUTCOME = 5; }
    interface Operations { int TAG = 51, SPAN = 0, COUNT = 1; }
    interface Walked { int TAG = 52, SPAN = 0, WALKING = 1; }
    interface Pause { int TAG = 25, OPERATION = 0, DURATION = 1, GC = 2; }
    interface Allocation { int TAG = 26, THREAD = 0, STACK = 1, CLASS = 2, SIZE = 3, INTERVAL = 4, IN_TLAB = 5, OBJECT = 6, COHORT = 7; }
    interface Collected { int TAG = 27, OBJECT = 0, AGE = 1; }
    interface Survived { int TAG = 40, COHORT = 0, WHOLE_HEAP_COHORT = 1; }
    interface MethodSample { int TAG = 28, THREAD = 0, STACK = 1, COUNT = 2, INTERVAL = 3; }
    interface Compilation { int TAG = 29, COMPILATION = 0, COMPILER = 1, TIER = 2, METHOD = 3, OSR = 4, DURATION = 5, SUCCEEDED = 6, FAILURE = 7; }
    interface CompilerPhase { int TAG = 30, COMPILATION = 0, PHASE = 1, LEVEL = 2, DURATION = 3; }
    interface Inlining { int TAG = 31, COMPILATION = 0, CALLER = 1, BCI = 2, CALLEE = 3, INLINED = 4, REASON = 5, LINE = 6; }
    interface Leak { int TAG = 36, LOCK = 0, THREAD = 1, FATE = 2, SHARED = 3; }
    interface Starved { int TAG = 37, LOCK = 0, THREAD = 1, STACK = 2, HOLDS = 3, DURATION = 4; }
    interface Mounted { int TAG = 38, THREAD = 0, STACK = 1; }
    interface Keeper { int TAG = 39, LOCK = 0, THREAD = 1; }
    interface Section { int TAG = 46, LOCK = 0, THREAD = 1, STACK = 2, DURATION = 3, HELD = 4, COUNT = 5, HANDOFF = 6, PERMITS = 7, TAKEN = 8, BEGUN_UNSEEN = 9, PASSED_ON = 10; }
    interface Woken { int TAG = 47, THREAD = 0, AGE = 1; }
    interface Ran { int TAG = 48, THREAD = 0, AGE = 1, DURATION = 2, RUNNING = 3, QUEUED = 4, ON_CARRIER = 5; }
    interface Cores { int TAG = 49, COUNT = 0, QUOTA = 1, USED = 2, IDLE = 3; }
}
