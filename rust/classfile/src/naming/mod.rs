//! Finds what the source calls the lock on which a thread blocks, from the code on its stack.
//!
//! The search begins at the instruction that takes the lock, and follows the reference back to the field from which it
//! was read: through variables, getters and views, and from a parameter to the caller's argument. It runs nothing and
//! looks at no object. Where two paths lead to different fields, there is no name.

mod grip;
mod hierarchy;
mod kinds;
mod lenders;
mod program;
mod sources;
#[cfg(test)]
mod tests;
mod trail;

pub use grip::{Grip, grip};
pub use program::{Class, ClassId, Code, Member, Method, MethodId, Program};
use sources::{Sources, Step};
use trail::{Lead, Quest, Search};

use crate::STATIC;
use crate::instruction::{INVOKESTATIC, MONITORENTER};

/// The way in which an object serves as a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its monitor.
    Monitor,
    /// It is a `java.util.concurrent` synchronizer, or a program's own lock.
    Synchronizer,
    /// It is a pool.
    Pool,
}

/// A frame: its method, and the offset in that.
pub type Place = (MethodId, usize);

/// A field, or its elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// The class that declares it.
    pub class: Vec<u8>,
    /// Its name, with `[]` for each dimension.
    pub member: Vec<u8>,
}

/// The result of [`name`].
pub struct Naming {
    /// `None` where nothing better than the lock's class is known.
    pub name: Option<Name>,
    /// How many of the innermost frames it follows from.
    pub frames: usize,
    /// It holds while each of these classes has this [`Program::subtypes_version`]. Those frames keep them loaded.
    pub premises: Vec<(ClassId, u64)>,
}

/// `stack` is that of a blocked thread, innermost first, without the frames that a stack trace would hide.
pub fn name(program: &dyn Program, stack: &[Place], role: Role) -> Naming {
    let mut climb = Climb { program, search: Search::new(program, role), stack, frames: 0 };
    let name = match role {
        Role::Monitor => climb.start_at_monitor(),
        Role::Synchronizer => climb.start_at_synchronizer(),
        Role::Pool => climb.start_at_pool(),
    };
    let name = name.and_then(|lead| climb.finish(lead));
    // A further subtype can only take a name away.
    let premises = if name.is_some() { climb.search.premises } else { Vec::new() };
    Naming { name, frames: climb.frames, premises }
}

/// The way up a stack.
struct Climb<'a> {
    program: &'a dyn Program,
    search: Search<'a>,
    stack: &'a [Place],
    /// How many have been looked at.
    frames: usize,
}

/// The instructions up to the one that has this offset in it.
fn steps_to(steps: &[Step], at: usize) -> &[Step] {
    &steps[..steps.partition_point(|step| step.at <= at)]
}

fn calls(step: &Step, name: &[u8]) -> bool {
    matches!(step.opcode, 182..=185) && step.member.as_ref().is_some_and(|callee| callee.name == name)
}

impl Climb<'_> {
    /// Finds the first frame from `start` on whose class passes a test, and gives its number and that class.
    fn find(&mut self, start: usize, test: impl Fn(&[u8]) -> bool) -> Option<(usize, Vec<u8>)> {
        for (frame, &(method, _)) in self.stack.iter().enumerate().skip(start) {
            self.frames = self.frames.max(frame + 1);
            let class = self.program.class(self.program.method(method)?.class)?.name;
            if test(&class) {
                return Some((frame, class));
            }
        }
        None
    }

    /// Follows the operand that `pick` chooses from the instructions up to a frame's current one.
    fn trace(&mut self, frame: usize, quest: &Quest, pick: impl FnOnce(&[Step]) -> Option<&Sources>) -> Option<Lead> {
        let &(method, at) = self.stack.get(frame)?;
        self.frames = frame + 1;
        let body = self.search.body(method)?;
        Some(self.search.trace(&body, *pick(steps_to(&body.steps, at))?, quest))
    }

    fn start_at_monitor(&mut self) -> Option<Lead> {
        let (frame, _) = self.find(0, |class| class != b"java/lang/Object")?;
        self.trace(frame, &Quest::default(), |steps| match steps {
            [.., step] if step.opcode == MONITORENTER || step.is_hook() => step.operands.first(),
            [.., step] if frame > 0 => step.operands.first().filter(|_| calls(step, b"wait")),
            // HotSpot's interpreter steps past the instruction before it blocks there.
            [.., step, _] if step.opcode == MONITORENTER => step.operands.first(),
            _ => None,
        })
    }

    fn start_at_synchronizer(&mut self) -> Option<Lead> {
        let is_passed = |class: &[u8]| kinds::is_standard(class) || class.starts_with(b"sun/evtracing/");
        let (first, class) = self.find(0, |class| kinds::has_queue(class) || !is_passed(class))?;
        if !kinds::has_queue(&class) {
            return self.trace(first, &Quest::default(), |steps| {
                steps.last().filter(|step| calls(step, b"writeGroupEvent"))?.operands.last()
            });
        }
        // The JDK's frames need no reading: all are methods of the lock, of its parts or of its conditions.
        let (caller, _) = self.find(first, |class| !kinds::is_jdk_lock(class))?;
        let (_, outermost) = self.find(caller - 1, |_| true)?;
        self.ask_caller(caller, 0, &Quest::new(kinds::is_jdk_condition(&outermost)))
    }

    /// A pool goes by what the program has of it, which may be a data source or a client.
    fn start_at_pool(&mut self) -> Option<Lead> {
        self.frames = self.stack.len();
        let caller = lenders::borrower(self.program, self.stack)?;
        (self.program.method(self.stack[caller - 1].0)?.flags & STATIC == 0).then_some(())?;
        self.ask_caller(caller, 0, &Quest::default())
    }

    /// Follows an argument of the call that a frame makes. `None` if hidden frames lie between it and its callee.
    fn ask_caller(&mut self, frame: usize, word: u16, quest: &Quest) -> Option<Lead> {
        let callee = self.program.method(self.stack[frame - 1].0)?;
        self.trace(frame, quest, |steps| {
            let call = steps.last().filter(|call| calls(call, &callee.name))?;
            let is_alike = (call.opcode == INVOKESTATIC) == (callee.flags & STATIC != 0);
            call.operands
                .get(usize::from(word))
                .filter(|_| is_alike && call.member.iter().all(|it| it.descriptor == callee.descriptor))
        })
    }

    fn finish(&mut self, mut lead: Lead) -> Option<Name> {
        loop {
            lead = match lead {
                Lead::Ended(name) => return name,
                Lead::Parameter(word, quest) => {
                    self.ask_caller(self.frames, word, &quest).unwrap_or_else(|| Lead::Ended(quest.given_up()))
                }
            }
        }
    }
}
