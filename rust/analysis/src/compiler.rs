//! Where the just-in-time compilers spend their time, and what they inline.

use evtrace_format::{Body, Catalog, Compilation, Inlining, Item, MethodId, Nanos, TextId};
use foldhash::HashMap;

use crate::aspect::Needs;
use crate::keys::{Facts, Keys, keep_if};
use crate::{Aspect, Label, Row, Whose};

/// Bounds the memory for compilations whose ends never come, as with a compiler that runs as a program.
pub(crate) const MOST_UNFINISHED: usize = 4096;

/// The compilations that have time in one row, and that time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compiling {
    /// How many compilations.
    pub count: u64,
    /// How many of them produced no code.
    pub failed: u64,
    /// The time. That of a phase leaves out the phases within it.
    pub time: Nanos,
}

/// A compiler's decision on a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Decision {
    /// The compiler.
    pub compiler: TextId,
    /// The method that has the call.
    pub caller: MethodId,
    /// The call's bytecode index.
    pub bci: u32,
    /// Its source line, or zero.
    pub line: u32,
    /// The method called.
    pub callee: MethodId,
    /// Whether that was inlined.
    pub inlined: bool,
    /// The compiler's reason.
    pub reason: TextId,
}

/// A part of a compilation. Without a phase, it is what lies outside all phases.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Part {
    compiler: TextId,
    tier: u32,
    method: MethodId,
    phase: Option<TextId>,
}

impl Facts for Part {
    fn narrow(self, needs: Needs) -> Self {
        let has = |what: Aspect| needs.has(Whose::Own, what);
        Self {
            compiler: keep_if(has(Aspect::Compiler), self.compiler),
            tier: keep_if(has(Aspect::Tier), self.tier),
            method: keep_if(has(Aspect::Method), self.method),
            phase: keep_if(has(Aspect::Phase), self.phase),
        }
    }

    fn label(self, aspect: Aspect, catalog: &Catalog) -> Option<Label> {
        match aspect {
            Aspect::Compiler => Some(Label::name(self.compiler, catalog)),
            Aspect::Tier => (self.tier > 0).then_some(Label::Tier(self.tier)),
            Aspect::Method => Some(Label::method(self.method, catalog)),
            Aspect::Phase => Some(self.phase.map_or(Label::NoPhase, |phase| Label::name(phase, catalog))),
            _ => None,
        }
    }
}

/// What has come so far of a compilation that has not ended.
#[derive(Default)]
struct Unfinished {
    /// Each phase, with the time that it has beside those within it.
    phases: Vec<(TextId, Nanos)>,
    /// The start and length of the phases that no other has yet been seen to contain.
    outermost: Vec<(Nanos, Nanos)>,
    decisions: Vec<Inlining>,
}

impl Unfinished {
    fn add_phase(&mut self, phase: TextId, end: Nanos, duration: Nanos) {
        let (start, mut own) = (end - duration, duration);
        while let Some((_, inner)) = self.outermost.pop_if(|&mut (inner_start, _)| inner_start >= start) {
            own = own - inner;
        }
        self.outermost.push((start, duration));
        self.phases.push((phase, own));
    }
}

/// Sums the compilers' time by a list of aspects, and counts their decisions.
pub struct Compilations {
    keys: Keys<Part>,
    sums: Vec<Compiling>,
    total: Compiling,
    unfinished: HashMap<u32, Unfinished>,
    decisions: HashMap<Decision, u64>,
}

impl Compilations {
    /// An empty profile.
    pub fn new(aspects: &[Aspect]) -> Self {
        let (sums, total, unfinished, decisions) = Default::default();
        Self { keys: Keys::new(aspects), sums, total, unfinished, decisions }
    }

    /// Takes the next item of a trace.
    pub fn feed(&mut self, item: &Item, catalog: &Catalog) {
        if matches!(item, Item::End(_)) || self.unfinished.len() > MOST_UNFINISHED {
            std::mem::take(&mut self.unfinished).into_values().for_each(|parts| self.add(parts, None, catalog));
        }
        let Item::Event(event) = item else { return };
        match event.body {
            Body::CompilerPhase(phase) => {
                self.unfinished.entry(phase.compilation).or_default().add_phase(
                    phase.phase,
                    event.time,
                    phase.duration,
                );
            }
            Body::Inlining(decision) => {
                self.unfinished.entry(decision.compilation).or_default().decisions.push(decision)
            }
            Body::Compilation(end) => {
                let parts = self.unfinished.remove(&end.compilation).unwrap_or_default();
                self.add(parts, Some(end), catalog);
            }
            _ => {}
        }
    }

    fn add(&mut self, parts: Unfinished, end: Option<Compilation>, catalog: &Catalog) {
        let whole = end.map_or(Part::default(), |end| Part {
            compiler: end.compiler,
            tier: end.tier,
            method: end.method,
            phase: None,
        });
        for Inlining { caller, bci, line, callee, inlined, reason, .. } in parts.decisions {
            let decision = Decision { compiler: whole.compiler, caller, bci, line, callee, inlined, reason };
            *self.decisions.entry(decision).or_default() += 1;
        }

        let outside = end.map(|end| (None, parts.phases.iter().fold(end.duration, |left, &(_, own)| left - own)));
        let mut rows = Vec::new();
        for (phase, time) in parts.phases.into_iter().map(|(phase, own)| (Some(phase), own)).chain(outside) {
            let (row, sums) = self.keys.row(Part { phase, ..whole }, &mut self.sums, catalog);
            sums.time += time;
            self.total.time += time;
            rows.push(row);
        }
        rows.sort_unstable();
        rows.dedup();
        let count = |sums: &mut Compiling| {
            sums.count += 1;
            sums.failed += u64::from(end.is_some_and(|end| !end.succeeded));
        };
        rows.iter().for_each(|&row| count(&mut self.sums[row]));
        if !rows.is_empty() {
            count(&mut self.total);
        }
    }

    /// All compilations.
    pub fn total(&self) -> Compiling {
        self.total
    }

    /// Each key with its sums.
    pub fn rows(&self) -> Vec<Row<Compiling>> {
        self.keys.rows(self.sums.iter().copied())
    }

    /// Each decision and how often it was made, in no order.
    pub fn decisions(&self) -> impl Iterator<Item = (Decision, u64)> {
        self.decisions.iter().map(|(&decision, &count)| (decision, count))
    }
}
