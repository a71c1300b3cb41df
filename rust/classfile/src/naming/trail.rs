//! Follows a reference back through one method, and through the getters that it calls.

use std::collections::HashMap;
use std::rc::Rc;

use super::program::{ClassId, Member, Method, MethodId, Program};
use super::sources::{self, Source, Sources, Step};
use super::{Name, Role, hierarchy, kinds};
use crate::STATIC;
use crate::instruction::{ARETURN, GETFIELD, INVOKESPECIAL, INVOKESTATIC};

const AALOAD: u8 = 50;
const GETSTATIC: u8 = 178;
const PUTSTATIC: u8 = 179;
const PUTFIELD: u8 = 181;
const NEW: u8 = 187;

const PRIVATE: u16 = 0x2;
const FINAL: u16 = 0x10;
const SYNTHETIC: u16 = 0x1000;

/// The limits of one search. The depth also keeps it within the stack that a JVM leaves to native code.
const MOST_METHODS: usize = 32;
const MOST_SOURCES: usize = 128;
const MOST_DEPTH: usize = 10;

/// A method that has been analysed.
pub(super) struct Body {
    id: MethodId,
    method: Method,
    class_name: Vec<u8>,
    pub steps: Vec<Step>,
}

/// How a reference leads to the lock.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Quest {
    /// The lock is an element of it, in this many dimensions.
    dimensions: usize,
    /// It is a condition of the lock.
    is_condition: bool,
    /// It wraps the lock, and has it in this field.
    inner: Option<Name>,
}

/// Where a trail ends.
#[derive(Clone, PartialEq)]
pub(super) enum Lead {
    Ended(Option<Name>),
    /// At this word of the method's arguments.
    Parameter(u16, Quest),
}

impl Quest {
    pub fn new(is_condition: bool) -> Self {
        Self { is_condition, ..Self::default() }
    }

    /// The best name so far.
    pub fn given_up(&self) -> Option<Name> {
        self.inner.clone()
    }
}

/// The one value of them all.
fn agreed<T: PartialEq>(mut all: Vec<T>) -> Option<T> {
    all.pop().filter(|last| all.iter().all(|other| other == last))
}

/// The code that is being read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Within {
    Frame,
    Getter,
    /// The stack does not keep a subtype loaded, so no premise may come from its getter.
    Subtype,
}

pub(super) struct Search<'a> {
    program: &'a dyn Program,
    role: Role,
    bodies: HashMap<MethodId, Option<Rc<Body>>>,
    followed: usize,
    depth: usize,
    within: Within,
    pub premises: Vec<(ClassId, u64)>,
}

impl<'a> Search<'a> {
    pub fn new(program: &'a dyn Program, role: Role) -> Self {
        Self {
            program,
            role,
            bodies: HashMap::new(),
            followed: 0,
            depth: 0,
            within: Within::Frame,
            premises: Vec::new(),
        }
    }

    pub fn body(&mut self, id: MethodId) -> Option<Rc<Body>> {
        let (program, has_room) = (self.program, self.bodies.len() < MOST_METHODS);
        let read = || {
            let method = program.method(id).filter(|_| has_room)?;
            let arguments = sources::widths(&method.descriptor).0 + usize::from(method.flags & STATIC == 0);
            let (class_name, steps) = (program.class(method.class)?.name, sources::find(program.code(id)?, arguments)?);
            Some(Rc::new(Body { id, method, class_name, steps }))
        };
        self.bodies.entry(id).or_insert_with(read).clone()
    }

    /// Where the trails from all the sources end, if they agree.
    pub fn trace(&mut self, body: &Body, sources: Sources, quest: &Quest) -> Lead {
        agreed(self.leads(body, sources, quest)).unwrap_or_else(|| Lead::Ended(quest.given_up()))
    }

    fn leads(&mut self, body: &Body, sources: Sources, quest: &Quest) -> Vec<Lead> {
        self.depth += 1;
        let lead = |source| self.follow(body, source, quest.clone()).unwrap_or_else(|| Lead::Ended(quest.given_up()));
        let leads = sources.iter().map(lead).collect();
        self.depth -= 1;
        leads
    }

    fn follow(&mut self, body: &Body, source: Source, mut quest: Quest) -> Option<Lead> {
        self.followed += 1;
        let step = match source {
            _ if self.followed > MOST_SOURCES || self.depth > MOST_DEPTH => return None,
            // The monitor of `this` goes by its class, whatever the callers call the object.
            Source::Parameter(0) if self.role == Role::Monitor && body.method.flags & STATIC == 0 => return None,
            Source::Parameter(word) => return Some(Lead::Parameter(word, quest)),
            Source::Result(index) => &body.steps[usize::from(index)],
            Source::Unknown => return None,
        };
        match step.opcode {
            GETSTATIC | GETFIELD => self.follow_field(body, step, quest),
            AALOAD => {
                quest.dimensions += 1;
                Some(self.trace(body, *step.operands.first()?, &quest))
            }
            // A lock that is made on first use is in its field from then on.
            NEW if quest.dimensions == 0 => {
                let kept = stores(body).filter(|&(_, value)| value.single() == Some(source));
                let names = kept.map(|(store, _)| self.field(body, store, 0)?.2).collect::<Option<_>>()?;
                agreed(names).map(|name| Lead::Ended(Some(name)))
            }
            182..=185 => self.follow_call(body, step, quest),
            _ => None,
        }
    }

    fn named_class(&self, body: &Body, step: &Step) -> Option<ClassId> {
        let name = &step.member.as_ref()?.class;
        if *name == body.class_name {
            Some(body.method.class)
        } else {
            self.program.named_class(body.id, step.at, name)
        }
    }

    /// Whether a class or any of its supertypes has such a name.
    fn is_a(&self, class: ClassId, test: impl Fn(&[u8]) -> bool) -> bool {
        hierarchy::supertypes(self.program, class).is_some_and(|all| all.iter().any(|(_, name)| test(name)))
    }

    fn is_lock(&self, class: ClassId) -> bool {
        self.is_a(class, kinds::is_lock)
    }

    /// Whether a field of this class, as `body` reads it, is the inside of a lock. A class that is only named like one
    /// must also act so: its own method takes the lock, and leaves the release to its caller.
    fn wraps(&self, class: ClassId, body: &Body, field: &Member) -> bool {
        let releases = || body.steps.iter().filter_map(|step| step.member.as_ref()).any(kinds::is_release);
        let is_own = field.class == body.class_name && self.within == Within::Frame;
        is_own && kinds::is_called_lock(&field.class) && !releases() || self.is_lock(class)
    }

    /// The class that declares an instruction's field, its flags, and its name if the source has one for it.
    fn field(&self, body: &Body, step: &Step, dimensions: usize) -> Option<(ClassId, u16, Option<Name>)> {
        let field = step.member.as_ref()?;
        let (id, class, flags) = hierarchy::declaring(self.program, self.named_class(body, step)?, field)?;
        let is_told =
            flags & SYNTHETIC == 0 && !kinds::holds_variable(&class, &field.name) && !kinds::is_jdk_lock(&class);
        let member = [kinds::unmangled(&field.name), &b"[]".repeat(dimensions)].concat();
        Some((id, flags, is_told.then_some(Name { class, member })))
    }

    fn follow_field(&mut self, body: &Body, step: &Step, quest: Quest) -> Option<Lead> {
        let (field, (class, flags, name)) = (step.member.as_ref()?, self.field(body, step, quest.dimensions)?);
        if self.role == Role::Synchronizer && quest.dimensions == 0 {
            if step.opcode == GETFIELD && self.wraps(class, body, field) {
                // A lock that wraps another is what the program has a name for.
                let is_condition = quest.is_condition && self.is_a(class, kinds::is_jdk_condition);
                let outer = Quest { dimensions: 0, is_condition, inner: name.filter(|_| !quest.is_condition) };
                return Some(self.trace(body, *step.operands.first()?, &outer));
            }
            if flags & FINAL != 0
                && (quest.is_condition || kinds::may_hold_view(field))
                && let Some(lock) = self.viewed_by(class, field, flags)
            {
                return Some(Lead::Ended(Some(lock)));
            }
        }
        name.filter(|_| !quest.is_condition).map(|name| Lead::Ended(Some(name)))
    }

    fn is_view(&self, body: &Body, call: &Step) -> bool {
        let is_of_lock = |callee: &Member| {
            kinds::is_jdk_lock(&callee.class) || self.named_class(body, call).is_some_and(|class| self.is_lock(class))
        };
        matches!(call.opcode, 182 | INVOKESPECIAL | 185)
            && call.member.as_ref().is_some_and(|callee| kinds::is_view(callee) && is_of_lock(callee))
    }

    fn follow_call(&mut self, body: &Body, call: &Step, quest: Quest) -> Option<Lead> {
        let callee = call.member.as_ref()?;
        if self.role == Role::Synchronizer && self.is_view(body, call) {
            return Some(self.trace(body, *call.operands.first()?, &Quest { is_condition: false, ..quest }));
        }
        if callee.class == b"java/util/Objects" && callee.name == b"requireNonNull" {
            return Some(self.trace(body, *call.operands.first()?, &quest));
        }
        let may_enter = |class: &[u8]| !kinds::is_standard(class) || class == body.class_name;
        may_enter(&callee.class).then_some(())?;
        let mut leads = Vec::new();
        for (method, within) in self.targets(body, call)? {
            let getter = self.body(method).filter(|getter| may_enter(&getter.class_name))?;
            for result in getter.steps.iter().filter(|step| step.opcode == ARETURN).flat_map(|step| &step.operands) {
                let outer = self.within;
                self.within = outer.max(within);
                let found = self.leads(&getter, *result, &quest);
                self.within = outer;
                for lead in found {
                    match lead {
                        Lead::Parameter(word, quest) => {
                            leads.extend(self.leads(body, *call.operands.get(usize::from(word))?, &quest));
                        }
                        ended => leads.push(ended),
                    }
                }
            }
        }
        agreed(leads)
    }

    /// Each method that a call can reach among the classes that are loaded.
    fn targets(&mut self, body: &Body, call: &Step) -> Option<Vec<(MethodId, Within)>> {
        let (callee, class) = (call.member.as_ref()?, self.named_class(body, call)?);
        let selected = hierarchy::selected(self.program, class, callee)?;
        let is_bound = matches!(call.opcode, INVOKESPECIAL | INVOKESTATIC)
            || matches!(selected[..], [(_, flags)] if flags & (PRIVATE | FINAL) != 0)
            || self.program.class(class)?.flags & FINAL != 0;
        let mut targets = Vec::from_iter(selected.into_iter().map(|(method, _)| (method, Within::Getter)));
        if !is_bound {
            (self.within != Within::Subtype).then_some(())?;
            self.premises.push((class, self.program.subtypes_version(class)));
            for method in hierarchy::overriding(self.program, class, callee)? {
                targets.extend(targets.iter().all(|&(known, _)| known != method).then_some((method, Within::Subtype)));
            }
        }
        Some(targets)
    }

    /// The lock of which a final field holds a view, as `notEmpty` does after `notEmpty = lock.newCondition()`.
    fn viewed_by(&mut self, class: ClassId, field: &Member, flags: u16) -> Option<Name> {
        let mut names = Vec::new();
        for initialiser in self.program.methods(class, if flags & STATIC == 0 { b"<init>" } else { b"<clinit>" }) {
            let body = self.body(initialiser)?;
            for (_, value) in
                stores(&body).filter(|(store, _)| store.member.as_ref().is_some_and(|it| it.name == field.name))
            {
                let (lock, _) = self.without_views(&body, value)?;
                names.push(match self.trace(&body, lock, &Quest::default()) {
                    Lead::Ended(Some(name)) => name,
                    _ => self.keeper(&body, lock)?,
                });
            }
        }
        agreed(names)
    }

    /// If a value is a view, the lock behind it, and the method that gave the view.
    fn without_views<'b>(&self, body: &'b Body, value: Sources) -> Option<(Sources, &'b [u8])> {
        let view = |value: Sources| {
            let Source::Result(index) = value.single()? else { return None };
            let call = Some(&body.steps[usize::from(index)]).filter(|call| self.is_view(body, call))?;
            Some((*call.operands.first()?, &call.member.as_ref()?.name[..]))
        };
        let first = view(value)?;
        Some((std::iter::successors(Some(first), |&(viewed, _)| view(viewed)).take(MOST_DEPTH).last()?.0, first.1))
    }

    /// The field in which an initialiser puts a lock, or else its write lock, which is part of any contention.
    fn keeper(&self, body: &Body, lock: Sources) -> Option<Name> {
        lock.single().filter(|&source| source != Source::Unknown)?;
        let writes =
            |value| matches!(self.without_views(body, value), Some((of, b"writeLock" | b"asWriteLock")) if of == lock);
        let whole = stores(body).find(|&(_, value)| value == lock);
        self.field(body, whole.or_else(|| stores(body).find(|&(_, value)| writes(value)))?.0, 0)?.2
    }
}

/// A method's stores into the fields of its own class, each with its value.
fn stores(body: &Body) -> impl Iterator<Item = (&Step, Sources)> {
    let is_own = |step: &&Step| step.member.as_ref().is_some_and(|field| field.class == body.class_name);
    let stores = body.steps.iter().filter(|step| matches!(step.opcode, PUTSTATIC | PUTFIELD)).filter(is_own);
    stores.filter_map(|store| Some((store, *store.operands.last()?)))
}
