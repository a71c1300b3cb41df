//! What a frame's method is called, and where in it a monitor may be held. JVMTI is slow to say, so it is kept.
//!
//! HotSpot may be asked about a method whose class has been unloaded. OpenJ9 before 0.60 crashes then, and gives the
//! id to another method. So there only [`walk`] asks, while it knows the class to be loaded.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use evtrace_classfile::SYNCHRONIZED;
use evtrace_classfile::instruction::{self, MONITORENTER, MONITOREXIT};
use evtrace_classfile::weave::HOOKS;
use evtrace_runtime::vm::{RawFrame, SourceFrame, Walk};
use foldhash::HashMap;
use parking_lot::RwLock;

use crate::collections;
use crate::jvm::{Jni, Line, MethodId, Ref, WeakGlobal, jvm, jvmti};

/// The position of a frame whose method is native.
pub(crate) const NATIVE: u64 = u64::MAX;

/// How often a stack is taken, if collections keep getting in the way.
const ATTEMPTS: usize = 3;

/// At this many, all are forgotten. That is a few megabytes.
const MOST_METHODS: usize = 16_384;

/// The classes, other than hidden ones, whose frames a stack trace does not show.
const UNSEEN: [&[u8]; 6] = [
    HOOKS,
    b"java/lang/invoke/LambdaForm",
    b"java/lang/invoke/DirectMethodHandle$Holder",
    b"java/lang/invoke/DelegatingMethodHandle$Holder",
    b"java/lang/invoke/Invokers$Holder",
    b"jdk/internal/vm/Continuation",
];

static METHODS: LazyLock<RwLock<HashMap<MethodId, Arc<Method>>>> = LazyLock::new(RwLock::default);
static EPOCH: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
pub(crate) struct Method {
    pub class: Vec<u8>,
    pub name: Vec<u8>,
    file: Vec<u8>,
    lines: Vec<Line>,
    pub modifiers: u16,
    /// Where its synchronized blocks lie, and how many there are.
    blocks: Option<(RangeInclusive<u64>, usize)>,
    pub is_hidden: bool,
    /// On OpenJ9, its class, and the heap's epoch in which that was last seen alive.
    life: Option<(WeakGlobal, AtomicU64)>,
}

/// For when ids may have come to mean other code, as they do when a class is redefined.
pub(crate) fn forget() {
    EPOCH.fetch_add(1, Relaxed);
    let _dropped_unlocked = std::mem::take(&mut *METHODS.write());
}

/// Fills `frames` from a thread's stack, innermost first.
pub(crate) fn walk(jni: Jni, thread: Ref, frames: &mut [RawFrame]) -> Walk {
    let attempt = |_| {
        let collections = (jvm().is_openj9() && collections::follow()).then(collections::heap_epoch);
        let (mut epoch, count) = (EPOCH.load(Relaxed), jvmti().stack(thread, frames));
        let methods = frames[..count].iter().map(|frame| MethodId(frame.code));
        if jvm().is_openj9() && !methods.clone().all(|method| is_known(jni, method)) {
            epoch = while_loaded(jni, thread, collections, |jni| learn(jni, methods))?;
        }
        Some(Walk { frames: count, complete: count < frames.len(), epoch })
    };
    (0..ATTEMPTS).find_map(attempt).unwrap_or_default()
}

/// Whether an id that has been described still means that method. If it does not, all are forgotten.
fn is_known(jni: Jni, method: MethodId) -> bool {
    let (Some(method), now) = (METHODS.read().get(&method).cloned(), collections::heap_epoch()) else { return false };
    let Some((class, seen)) = method.life.as_ref().filter(|(_, seen)| seen.load(Relaxed) != now) else { return true };
    let has_died = class.has_died(jni);
    if has_died {
        forget()
    } else {
        seen.store(now, Relaxed)
    }
    !has_died
}

/// Runs `work` if the classes of a stack that was just taken are still loaded, and keeps them so meanwhile.
/// `collections` is the heap's epoch from before it was taken.
fn while_loaded<R>(jni: Jni, thread: Ref, collections: Option<u64>, work: impl FnOnce(Jni) -> R) -> Option<R> {
    if jni.in_frame(0, |jni| jvmti().current_thread(jni).is_some_and(|own| jni.is_same(own, thread)))? {
        return Some(work(jni));
    }
    // Another thread may have left those frames. The list holds every class, and only a collection unloads one.
    jni.in_frame(1 << 15, |jni| {
        (!jvmti().classes(jni).is_empty() && collections == Some(collections::heap_epoch())).then(|| work(jni))
    })?
}

/// Describes methods whose classes are loaded, and returns the epoch in which they are all known.
fn learn(jni: Jni, methods: impl Iterator<Item = MethodId> + Clone) -> u64 {
    // What makes all be forgotten comes first.
    methods.clone().for_each(|method| _ = is_known(jni, method));
    make_room();
    let epoch = EPOCH.load(Relaxed);
    methods.filter(|&method| !is_known(jni, method)).for_each(|method| _ = Method::remember(jni, method));
    epoch
}

fn make_room() {
    if METHODS.read().len() >= MOST_METHODS {
        // On OpenJ9, an id that is not known could come to mean another method unnoticed.
        if jvm().is_openj9() { forget() } else { METHODS.write().clear() }
    }
}

/// The offsets from after a method's first `monitorenter` to its last `monitorexit`, and the number of its blocks.
pub(crate) fn blocks_of(method: MethodId) -> Option<(RangeInclusive<u64>, usize)> {
    let code = Some(jvmti().bytecodes(method)).filter(|code| code.contains(&MONITORENTER))?;
    let instructions = instruction::decode(&code)?;
    let mut entries = instructions.iter().filter(|instruction| instruction.opcode() == MONITORENTER);
    let first = entries.next()?;
    let last = instructions.iter().rfind(|instruction| instruction.opcode() == MONITOREXIT)?;
    Some((first.at as u64 + 1..=last.at as u64, 1 + entries.count()))
}

impl Method {
    /// For a frame that [`walk`] has just given. It has no name if the JVM can no longer be asked.
    pub fn of(jni: Jni, method: MethodId) -> Arc<Self> {
        let known = METHODS.read().get(&method).cloned();
        if known.is_some() || jvm().is_openj9() {
            return known.unwrap_or_default();
        }
        make_room();
        Self::remember(jni, method)
    }

    fn remember(jni: Jni, method: MethodId) -> Arc<Self> {
        let described = Arc::new(jni.in_frame(0, |jni| Self::describe(jni, method)).flatten().unwrap_or_default());
        let _dropped_unlocked = METHODS.write().insert(method, described.clone());
        described
    }

    fn describe(jni: Jni, method: MethodId) -> Option<Self> {
        let (jvmti, declaring) = (jvmti(), jvmti().declaring_class(jni, method)?);
        let (class, name, mut lines) = (jvmti.class_name(declaring), jvmti.method_name(method), jvmti.lines(method));
        lines.sort_by_key(|line| line.start_location);
        let is_hidden = class.windows(3).any(|part| part == b"+0x")
            || UNSEEN.iter().any(|start| class.starts_with(start))
            || class == b"java/lang/Thread" && name == b"runWith";
        let (file, modifiers, blocks) = (jvmti.source_file(declaring), jvmti.modifiers(method), blocks_of(method));
        let weak = jvm().is_openj9().then(|| WeakGlobal::new(jni, declaring)).flatten();
        let life = weak.map(|class| (class, collections::heap_epoch().into()));
        Some(Self { class, name, file, lines, modifiers, blocks, is_hidden, life })
    }

    pub fn source(&self, frame: RawFrame) -> SourceFrame<'_> {
        let line = self.lines[..self.lines.partition_point(|line| line.start_location as u64 <= frame.position)].last();
        SourceFrame {
            class: &self.class,
            method: &self.name,
            file: &self.file,
            line: line.map_or(0, |line| line.line_number as u32),
        }
    }

    pub fn may_hold_monitor(&self, frame: RawFrame) -> bool {
        self.modifiers & SYNCHRONIZED != 0 || self.is_in_block(frame)
    }

    /// Whether the frame may be within a synchronized block.
    pub fn is_in_block(&self, frame: RawFrame) -> bool {
        self.blocks.as_ref().is_some_and(|(blocks, _)| blocks.contains(&frame.position))
    }

    /// Whether the frame may be within a block that lies in another, or in a synchronized method.
    pub fn may_nest_at(&self, frame: RawFrame) -> bool {
        let has_several =
            self.modifiers & SYNCHRONIZED != 0 || self.blocks.as_ref().is_some_and(|&(_, count)| count > 1);
        has_several && self.is_in_block(frame)
    }
}
