//! Threads, as the runtime wants to see them.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use evtrace_runtime::LockRole;
use evtrace_runtime::vm::{Grip, JavaThread, Naming, RawFrame, SourceFrame, Walk};
use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::frames::{self, Method};
use crate::jvm::{Field, Global, Jni, MethodId, Ref, jvm, jvmti};
use crate::program;

/// The frames that the agent looks at for its own purposes.
const DEPTH: usize = 512;

struct Fields {
    id: Field<i64>,
    name: Field<Global>,
    blocker: Field<Global>,
    /// Java 17 has none.
    virtual_class: Option<Global>,
}

static FIELDS: OnceLock<Fields> = OnceLock::new();

pub(crate) fn initialise(jni: Jni) -> Option<()> {
    let thread = jni.find_class(c"java/lang/Thread")?;
    let fields = Fields {
        id: jni.long_field(thread, c"tid")?,
        name: jni.object_field(thread, c"name", c"Ljava/lang/String;")?,
        blocker: jni.object_field(thread, c"parkBlocker", c"Ljava/lang/Object;")?,
        virtual_class: jni.find_class(c"java/lang/BaseVirtualThread").and_then(|class| jni.keep(class)),
    };
    FIELDS.set(fields).ok()
}

fn fields() -> &'static Fields {
    FIELDS.get().expect("no source is switched on before the fields are found")
}

/// Whether the program may have made a virtual thread. Their class must not be initialised for this, since that fixes
/// the settings of their scheduler.
pub(crate) fn may_be_virtual(jni: Jni) -> bool {
    static CLASS: OnceLock<Global> = OnceLock::new();
    let Some(base) = &fields().virtual_class else { return false };
    let find = |jni: Jni| {
        let is_it = |&class: &Ref| jvmti().class_name(class) == b"java/lang/VirtualThread";
        let mut virtuals = jvmti().classes(jni).into_iter().filter(|&class| jni.is_subtype(class, base.get()));
        jni.keep(virtuals.find(is_it)?)
    };
    let class = CLASS.get().or_else(|| jni.in_frame(1 << 15, find)?.map(|class| CLASS.get_or_init(|| class)));
    class.is_none_or(|class| jvmti().is_past_initialisation(class.get()))
}

/// A thread. Unless it is the calling one, it may move on while it is looked at.
pub(crate) struct Subject<'a> {
    pub jni: Jni<'a>,
    pub thread: Ref<'a>,
    pub id: u64,
}

impl<'a> Subject<'a> {
    /// `thread` must be a `Thread`.
    pub fn new(jni: Jni<'a>, thread: Ref<'a>) -> Self {
        Self { jni, thread, id: jni.long(thread, &fields().id) as u64 }
    }

    /// The virtual thread that this one carries, or else itself.
    pub fn or_mounted(self) -> Self {
        let jni = self.jni;
        jvm().extensions.mounted_on(jni, self.thread).map_or(self, |mounted| Self::new(jni, mounted))
    }

    pub fn park_blocker(&self) -> Option<Ref<'a>> {
        self.jni.object(self.thread, &fields().blocker)
    }

    /// Its frames that a stack trace would show, innermost first.
    pub fn frames(&self) -> (Vec<RawFrame>, Walk) {
        let mut frames = vec![RawFrame::default(); DEPTH];
        let walk = frames::walk(self.jni, self.thread, &mut frames);
        frames.truncate(walk.frames);
        frames.retain(|&frame| !Method::of(self.jni, MethodId(frame.code)).is_hidden);
        (frames, walk)
    }
}

impl JavaThread for Subject<'_> {
    fn id(&self) -> u64 {
        self.id
    }

    fn is_virtual(&self) -> bool {
        fields().virtual_class.as_ref().is_some_and(|class| self.jni.is_instance(self.thread, class.get()))
    }

    fn name_version(&self) -> u64 {
        FixedState::default().hash_one(self.name())
    }

    fn name(&self) -> Vec<u8> {
        self.jni.object(self.thread, &fields().name).map(|name| self.jni.text(name)).unwrap_or_default()
    }

    fn walk(&self, frames: &mut [RawFrame], _depth: usize) -> Walk {
        frames::walk(self.jni, self.thread, frames)
    }

    fn resolve(&self, frame: RawFrame, each: &mut dyn FnMut(SourceFrame)) {
        let method = Method::of(self.jni, MethodId(frame.code));
        if !method.is_hidden {
            each(method.source(frame));
        }
    }

    fn name_lock(&self, frames: &[RawFrame], role: LockRole) -> Option<Naming> {
        program::name_lock(self.jni, self.thread, frames, role)
    }

    fn grip(&self, frames: &[RawFrame], lock: &[u8]) -> Option<Grip> {
        program::grip(self.jni, frames, lock)
    }

    fn subtypes_version(&self, _class: u64) -> u64 {
        program::prepared_classes()
    }
}

/// A thread as it was at some moment.
pub(crate) struct Portrait {
    id: u64,
    name: Vec<u8>,
    is_virtual: bool,
    pub frames: Vec<RawFrame>,
    /// By their ids. Their classes may be gone by the time that the frames are resolved.
    methods: HashMap<u64, Arc<Method>>,
    walk: Walk,
}

impl Portrait {
    pub fn of(subject: &Subject) -> Self {
        let (frames, walk) = subject.frames();
        let methods = frames.iter().map(|frame| (frame.code, Method::of(subject.jni, MethodId(frame.code)))).collect();
        Self { id: subject.id, name: subject.name(), is_virtual: subject.is_virtual(), frames, methods, walk }
    }
}

impl JavaThread for Portrait {
    fn id(&self) -> u64 {
        self.id
    }

    fn is_virtual(&self) -> bool {
        self.is_virtual
    }

    fn name_version(&self) -> u64 {
        FixedState::default().hash_one(&self.name)
    }

    fn name(&self) -> Vec<u8> {
        self.name.clone()
    }

    fn walk(&self, frames: &mut [RawFrame], _depth: usize) -> Walk {
        let count = self.frames.len().min(frames.len());
        frames[..count].copy_from_slice(&self.frames[..count]);
        Walk { frames: count, complete: self.walk.complete && count == self.frames.len(), epoch: self.walk.epoch }
    }

    fn resolve(&self, frame: RawFrame, each: &mut dyn FnMut(SourceFrame)) {
        self.methods.get(&frame.code).inspect(|method| each(method.source(frame)));
    }
}
