//! The types that a file declares. Those of the JDK have the names and fields that HotSpot gives them.

/// How a field is stored, and what its value means.
#[derive(Clone, Copy)]
pub enum Form {
    Plain(Type),
    /// The key of a constant.
    Key(Type),
    Array(Type),
    /// A `long` with an annotation, which may have a unit.
    Amount(Type, Option<&'static str>),
}

/// Its name, its label and its form.
pub type Field = (&'static str, &'static str, Form);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// A primitive, or a struct.
    Value,
    /// Readers show its one field in its place.
    Simple,
    Annotation,
    /// An annotation that says what a number means.
    Content,
    /// With its category.
    Event(&'static [&'static str]),
}

pub struct Declaration {
    pub id: Type,
    pub name: &'static str,
    pub label: &'static str,
    pub sort: Sort,
    pub fields: &'static [Field],
}

macro_rules! types {
    ($($id:ident $name:literal $label:literal $sort:expr, [$($field:expr),* $(,)?];)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Type { $($id),* }

        pub const DECLARATIONS: &[Declaration] =
            &[$(Declaration { id: $id, name: $name, label: $label, sort: $sort, fields: &[$($field),*] }),*];
    };
}

/// The JDK keeps the ids below this for records and settings of its own.
impl From<Type> for u64 {
    fn from(id: Type) -> Self {
        500 + id as Self
    }
}

use Form::{Amount, Array, Key, Plain};
use Sort::{Annotation, Content, Event, Simple, Value};
use Type::*;

const START: Field = ("startTime", "Start Time", Amount(Timestamp, Some("TICKS")));
const DURATION: Field = ("duration", "Duration", Amount(Timespan, Some("TICKS")));
const THREAD: Field = ("eventThread", "Event Thread", Key(Thread));
const STACK: Field = ("stackTrace", "Stack Trace", Key(StackTrace));
const ADDRESS: Field = ("address", "Lock Number", Amount(MemoryAddress, None));
const NAME: Field = ("name", "Name", Key(Symbol));
const MODIFIERS: Field = ("modifiers", "Access Modifiers", Plain(Int));
const HIDDEN: Field = ("hidden", "Hidden", Plain(Boolean));
const VALUE: Field = ("value", "", Plain(Text));

const APPLICATION: Sort = Event(&["Java Application"]);
const OURS: Sort = Event(&["evtrace"]);

types! {
    Boolean "boolean" "" Value, [];
    Int "int" "" Value, [];
    Long "long" "" Value, [];
    Text "java.lang.String" "" Value, [];

    Label "jdk.jfr.Label" "" Annotation, [VALUE];
    Category "jdk.jfr.Category" "" Annotation, [("value", "", Array(Text))];
    Meaning "jdk.jfr.ContentType" "" Annotation, [];
    Timestamp "jdk.jfr.Timestamp" "Timestamp" Content, [VALUE];
    Timespan "jdk.jfr.Timespan" "Timespan" Content, [VALUE];
    DataAmount "jdk.jfr.DataAmount" "Data Amount" Content, [VALUE];
    MemoryAddress "jdk.jfr.MemoryAddress" "Memory Address" Content, [];

    Symbol "jdk.types.Symbol" "Symbol" Simple, [("string", "String", Plain(Text))];
    FrameKind "jdk.types.FrameType" "Frame Type" Simple, [("description", "Description", Plain(Text))];
    ThreadState "jdk.types.ThreadState" "Java Thread State" Simple, [("name", "Name", Plain(Text))];
    ThreadGroup "jdk.types.ThreadGroup" "Thread Group" Value, [
        ("parent", "Parent", Key(ThreadGroup)),
        ("name", "Name", Plain(Text)),
    ];
    Thread "java.lang.Thread" "Thread" Value, [
        ("osName", "OS Thread Name", Plain(Text)),
        ("osThreadId", "OS Thread Id", Plain(Long)),
        ("javaName", "Java Thread Name", Plain(Text)),
        ("javaThreadId", "Java Thread Id", Plain(Long)),
        ("group", "Java Thread Group", Key(ThreadGroup)),
        ("virtual", "Virtual Thread", Plain(Boolean)),
    ];
    ClassLoader "jdk.types.ClassLoader" "Java Class Loader" Value, [("type", "Type", Key(Class)), NAME];
    Module "jdk.types.Module" "Module" Value, [
        NAME,
        ("version", "Version", Key(Symbol)),
        ("location", "Location", Key(Symbol)),
        ("classLoader", "Class Loader", Key(ClassLoader)),
    ];
    Package "jdk.types.Package" "Package" Value, [
        NAME,
        ("module", "Module", Key(Module)),
        ("exported", "Exported", Plain(Boolean)),
    ];
    Class "java.lang.Class" "Java Class" Value, [
        ("classLoader", "Class Loader", Key(ClassLoader)),
        NAME,
        ("package", "Package", Key(Package)),
        MODIFIERS,
        HIDDEN,
    ];
    Method "jdk.types.Method" "Java Method" Value, [
        ("type", "Type", Key(Class)),
        NAME,
        ("descriptor", "Descriptor", Key(Symbol)),
        MODIFIERS,
        HIDDEN,
    ];
    StackFrame "jdk.types.StackFrame" "" Value, [
        ("method", "Java Method", Key(Method)),
        ("lineNumber", "Line Number", Plain(Int)),
        ("bytecodeIndex", "Bytecode Index", Plain(Int)),
        ("type", "Frame Type", Key(FrameKind)),
    ];
    StackTrace "jdk.types.StackTrace" "Stacktrace" Value, [
        ("truncated", "Truncated", Plain(Boolean)),
        ("frames", "Stack Frames", Array(StackFrame)),
    ];

    MonitorEnter "jdk.JavaMonitorEnter" "Java Monitor Blocked" APPLICATION, [
        START, DURATION, THREAD, STACK,
        ("monitorClass", "Monitor Class", Key(Class)),
        ("previousOwner", "Previous Monitor Owner", Key(Thread)),
        ADDRESS,
    ];
    MonitorWait "jdk.JavaMonitorWait" "Java Monitor Wait" APPLICATION, [
        START, DURATION, THREAD, STACK,
        ("monitorClass", "Monitor Class", Key(Class)),
        ("notifier", "Notifier Thread", Key(Thread)),
        ("timeout", "Timeout", Amount(Timespan, Some("MILLISECONDS"))),
        ("timedOut", "Timed Out", Plain(Boolean)),
        ADDRESS,
    ];
    Park "jdk.ThreadPark" "Java Thread Park" APPLICATION, [
        START, DURATION, THREAD, STACK,
        ("parkedClass", "Class Parked On", Key(Class)),
        ("timeout", "Park Timeout", Amount(Timespan, Some("NANOSECONDS"))),
        ("until", "Park Until", Amount(Timestamp, Some("MILLISECONDS_SINCE_EPOCH"))),
        ADDRESS,
    ];
    AllocationSample "jdk.ObjectAllocationSample" "Object Allocation Sample" APPLICATION, [
        START, THREAD, STACK,
        ("objectClass", "Object Class", Key(Class)),
        ("weight", "Sample Weight", Amount(DataAmount, Some("BYTES"))),
    ];
    ExecutionSample "jdk.ExecutionSample" "Method Profiling Sample" Event(&["Java Virtual Machine", "Profiling"]), [
        START,
        ("sampledThread", "Thread", Key(Thread)),
        STACK,
        ("state", "Thread State", Key(ThreadState)),
    ];
    Blame "evtrace.Blame" "Blame" OURS, [
        START, DURATION, THREAD, STACK,
        ("waiter", "Waiting Thread", Key(Thread)),
        ("lockName", "Lock Name", Key(Symbol)),
        ("lockClass", "Lock Class", Key(Class)),
        ADDRESS,
        ("cause", "Owner's State or Handoff's Cause", Key(Symbol)),
        ("sampled", "Estimated from Samples", Plain(Boolean)),
    ];
    Loss "evtrace.Loss" "Dropped Events" OURS, [START, DURATION, ("count", "Events", Plain(Long))];
    Recording "evtrace.Recording" "Recording" OURS, [
        START, DURATION,
        ("pid", "Process Identifier", Plain(Long)),
        ("program", "Program", Plain(Text)),
        ("jvm", "JVM", Plain(Text)),
        ("settings", "Settings", Plain(Text)),
        ("filters", "Filters of the Export", Plain(Text)),
    ];
}
