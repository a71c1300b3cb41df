//! What a frame's method is called, and where in it a monitor may be held. JVMTI is slow to say, so it is kept.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use evtrace_classfile::SYNCHRONIZED;
use evtrace_classfile::instruction::{self, MONITORENTER, MONITOREXIT};
use evtrace_classfile::weave::HOOKS;
use evtrace_runtime::vm::{RawFrame, SourceFrame};
use foldhash::HashMap;
use parking_lot::RwLock;

use crate::jvm::{Jni, Line, MethodId, Ref, jvmti};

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
static REDEFINITIONS: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
pub(crate) struct Method {
    pub class: Vec<u8>,
    pub name: Vec<u8>,
    file: Vec<u8>,
    lines: Vec<Line>,
    pub modifiers: u16,
    blocks: Option<RangeInclusive<u64>>,
    pub is_hidden: bool,
}

/// A class is being redefined, so its methods' offsets and lines may change.
pub(crate) fn forget() {
    REDEFINITIONS.fetch_add(1, Relaxed);
    METHODS.write().clear();
}

pub(crate) fn epoch() -> u64 {
    REDEFINITIONS.load(Relaxed)
}

/// A class's name in the form that the runtime expects: `pkg/Class`, `[I`, or `pkg/Hidden+0x1f`.
pub(crate) fn class_name(class: Ref) -> Vec<u8> {
    let signature = jvmti().class_signature(class);
    let name = signature.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(&signature);
    name.iter().map(|&byte| if byte == b'.' { b'+' } else { byte }).collect()
}

/// The offsets from after a method's first `monitorenter` to its last `monitorexit`.
pub(crate) fn blocks_of(method: MethodId) -> Option<RangeInclusive<u64>> {
    let code = Some(jvmti().bytecodes(method)).filter(|code| code.contains(&MONITORENTER))?;
    let instructions = instruction::decode(&code)?;
    let first = instructions.iter().find(|instruction| instruction.opcode() == MONITORENTER)?;
    let last = instructions.iter().rfind(|instruction| instruction.opcode() == MONITOREXIT)?;
    Some(first.at as u64 + 1..=last.at as u64)
}

impl Method {
    pub fn of(jni: Jni, method: MethodId) -> Arc<Self> {
        if let Some(known) = METHODS.read().get(&method) {
            return known.clone();
        }
        let described = Arc::new(jni.in_frame(0, |jni| Self::describe(jni, method)).flatten().unwrap_or_default());
        let mut methods = METHODS.write();
        if methods.len() >= MOST_METHODS {
            methods.clear();
        }
        methods.insert(method, described.clone());
        described
    }

    fn describe(jni: Jni, method: MethodId) -> Option<Self> {
        let (jvmti, declaring) = (jvmti(), jvmti().declaring_class(jni, method)?);
        let (class, name, mut lines) = (class_name(declaring), jvmti.method_name(method), jvmti.lines(method));
        lines.sort_by_key(|line| line.start);
        let is_hidden = class.windows(3).any(|part| part == b"+0x")
            || UNSEEN.iter().any(|start| class.starts_with(start))
            || class == b"java/lang/Thread" && name == b"runWith";
        let (file, modifiers, blocks) = (jvmti.source_file(declaring), jvmti.modifiers(method), blocks_of(method));
        Some(Self { class, name, file, lines, modifiers, blocks, is_hidden })
    }

    pub fn source(&self, frame: RawFrame) -> SourceFrame<'_> {
        let line = self.lines[..self.lines.partition_point(|line| line.start <= frame.position)].last();
        SourceFrame {
            class: &self.class,
            method: &self.name,
            file: &self.file,
            line: line.map_or(0, |line| line.number),
        }
    }

    pub fn may_hold_monitor(&self, frame: RawFrame) -> bool {
        self.modifiers & SYNCHRONIZED != 0
            || self.blocks.as_ref().is_some_and(|blocks| blocks.contains(&frame.position))
    }
}
