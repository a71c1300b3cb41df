//! What the just-in-time compilers report. Names are modified UTF-8.

use evtrace_format::{Compilation, CompilerPhase, Definition, Inlining, Method, MethodId, Nanos, TextId};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::Source;
use crate::intern::names;
use crate::{Recorder, TraceManager, clock};

/// Far more than any compiler has.
const MOST_PHASE_NAMES: usize = 4096;

/// A method, by name.
#[derive(Clone, Copy, Debug)]
pub struct MethodName<'a> {
    /// Its class, as `pkg/Class` or `pkg.Class`.
    pub class: &'a [u8],
    /// Its own name.
    pub name: &'a [u8],
}

/// A compilation that has just ended.
#[derive(Clone, Copy, Debug)]
pub struct Compiled<'a> {
    /// The JVM's number for it.
    pub id: u32,
    /// The compiler's name.
    pub compiler: &'a [u8],
    /// The tier.
    pub tier: u32,
    /// What was compiled.
    pub method: MethodName<'a>,
    /// Whether the code is entered in a running loop.
    pub osr: bool,
    /// When it began.
    pub start: Nanos,
    /// Why it produced no code, if it did not.
    pub failure: Option<&'a [u8]>,
}

/// A call that a compiler has inlined, or has decided not to.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    /// The method that has the call.
    pub caller: MethodName<'a>,
    /// The call's bytecode index.
    pub bci: u32,
    /// Its source line, or zero.
    pub line: u32,
    /// The method called.
    pub callee: MethodName<'a>,
    /// The decision.
    pub inlined: bool,
    /// The compiler's reason.
    pub reason: &'a [u8],
}

/// The names of phases that a compiler reports by number. It registers each once, perhaps long before a recording.
#[derive(Default)]
pub(crate) struct PhaseNames(Mutex<HashMap<u32, Box<[u8]>>>);

impl TraceManager {
    /// Says what [`Recorder::numbered_phase`] means by `number`.
    pub fn register_phase(&self, number: u32, name: &[u8]) {
        let mut names = self.sources.phase_names.0.lock();
        if names.len() < MOST_PHASE_NAMES {
            names.insert(number, name.into());
        }
    }

    fn method_id(&self, MethodName { class, name }: MethodName) -> MethodId {
        let method = Method { class: names::class(class), name: names::text(name), file: String::new() };
        self.or_unknown(self.tables.intern(Definition::Method(method)).map(MethodId))
    }
}

impl Recorder {
    /// A compilation has ended.
    pub fn compiled(&mut self, Compiled { id, compiler, tier, method, osr, start, failure }: Compiled) {
        let (manager, now) = (self.manager, clock::now());
        if self.mode().has(Source::Compiler) {
            let (compiler, method, duration) = (manager.text(compiler), manager.method_id(method), now - start);
            let (succeeded, failure) = (failure.is_none(), failure.map_or(TextId::UNKNOWN, |why| manager.text(why)));
            self.emit([
                Compilation { compilation: id, compiler, tier, method, osr, duration, succeeded, failure }.at(now)
            ]);
        }
    }

    /// A phase that began at `start` has ended. It lies within `level` others.
    pub fn phase(&mut self, compilation: u32, name: &[u8], level: u32, start: Nanos) {
        let (manager, now) = (self.manager, clock::now());
        if self.mode().has(Source::Compiler) {
            let phase = if name.is_empty() { TextId::UNKNOWN } else { manager.text(name) };
            self.emit([CompilerPhase { compilation, phase, level, duration: now - start }.at(now)]);
        }
    }

    /// The same, for a phase that [`TraceManager::register_phase`] has named.
    pub fn numbered_phase(&mut self, compilation: u32, number: u32, level: u32, start: Nanos) {
        let name = self.manager.sources.phase_names.0.lock().get(&number).cloned().unwrap_or_default();
        self.phase(compilation, &name, level, start);
    }

    /// A compiler has decided on a call.
    pub fn inlining(&mut self, compilation: u32, Decision { caller, bci, line, callee, inlined, reason }: Decision) {
        let (manager, now) = (self.manager, clock::now());
        if self.mode().has(Source::Compiler) {
            let (caller, callee, reason) = (manager.method_id(caller), manager.method_id(callee), manager.text(reason));
            self.emit([Inlining { compilation, caller, bci, callee, inlined, reason, line }.at(now)]);
        }
    }
}
