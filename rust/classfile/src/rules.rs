//! Says where in a known method a hook is called, and with what.

use crate::class::{Class, Method, STATIC};
use crate::code::Code;
use crate::edits::Edits;
use crate::frames::{self, Type};
use crate::instruction::{self, GETFIELD, I2L, ICONST_0, ICONST_1, IFEQ, IFLT, IFNULL, LCMP, LCONST_0};
use crate::pool::{Callee, Pool};
use crate::snippet::{self, Hook, Snippet, Test, Variable};

/// Every method with a rule gains as many variables. A release that needed more stack than its acquisition could
/// overflow where that did not.
const GROWTH: u16 = 3;

/// The start of a class's name, and the start of a method's name and descriptor.
pub(crate) type Call = (&'static str, &'static str);

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Entry,
    Return,
    Throw,
    Before(Call),
    After(Call),
}

/// What a hook is given. A reference is passed as an `Object`.
#[derive(Clone, Copy)]
pub(crate) enum Value {
    This,
    /// The field `sync` of `this`, which is of this class.
    Sync(&'static str),
    Parameter(usize),
    /// By its distance from the top. After a call and at a return, the first is the result.
    Operand(usize),
    /// What an earlier hook has returned, or zero.
    Kept,
    /// An `int` or a `long`, as a `long`, so that one rule serves both twins.
    Long(&'static Value),
    Boolean(&'static Value),
    One,
    Zero,
}

/// When a hook is called.
#[derive(Clone, Copy)]
pub(crate) enum Condition {
    /// A thread has queued for `this` at some time. So a lock without contention costs one load, and no stack.
    Queued,
    /// The value is not zero, false or null.
    Is(Value),
    NotNegative(Value),
}

pub(crate) struct Rule {
    pub classes: &'static [&'static str],
    /// The start of each method's name and descriptor.
    pub methods: &'static [&'static str],
    pub place: Place,
    pub conditions: &'static [Condition],
    /// The hook's class.
    pub hooks: &'static str,
    pub name: &'static str,
    pub arguments: &'static [Value],
    /// The descriptor of the hook's result, if it has one.
    pub keeps: Option<u8>,
}

/// Where a hook's values come from.
struct Site<'a> {
    class: &'a str,
    code: &'a Code<'a>,
    method: &'a Method<'a>,
    kept: Option<Variable>,
}

pub(crate) fn starts(name: &[u8], descriptor: &[u8], start: &str) -> bool {
    name.iter().chain(descriptor).take(start.len()).eq(start.as_bytes())
}

impl Rule {
    pub fn is_for(&self, class: &[u8]) -> bool {
        self.classes.iter().any(|name| name.as_bytes() == class)
    }

    pub fn covers(&self, method: &Method) -> bool {
        self.methods.iter().any(|start| starts(method.name, method.descriptor, start))
    }

    /// Whether its hook goes before or after a call of this method.
    pub fn is_at(&self, to: Callee) -> bool {
        matches!(self.place, Place::Before((holder, start)) | Place::After((holder, start))
            if to.class.starts_with(holder.as_bytes()) && starts(to.name, to.descriptor, start))
    }

    /// Says whether the method has a place for the hook. `None` if it has, but is not as the rule expects.
    pub fn apply(&self, class: &mut Class, method: &Method, code: &Code, edits: &mut Edits) -> Option<bool> {
        let site = Site { class: str::from_utf8(class.name).ok()?, code, method, kept: edits.kept.clone() };
        let insert = |snippet: &mut Snippet, pool: &mut Pool| {
            snippet.hook(pool, |operands, pool| self.hook(&site, operands, pool))
        };
        edits.least_growth = GROWTH;
        let mut places = edits.live();
        match self.place {
            Place::Entry => return insert(edits.entry(), &mut class.pool).map(|()| true),
            Place::Throw => return insert(edits.on_throw(), &mut class.pool).map(|()| true),
            Place::Return => places.retain(|instruction| instruction.is_return()),
            Place::Before(_) | Place::After(_) => places.retain(|instruction| {
                instruction.called().and_then(|index| class.pool.callee(index)).is_some_and(|to| self.is_at(to))
            }),
        }
        for place in &places {
            let snippet =
                if let Place::After(_) = self.place { edits.after(place, class) } else { edits.before(place.at) };
            insert(snippet?, &mut class.pool)?;
        }
        Some(!places.is_empty())
    }

    fn hook(&self, site: &Site, operands: &[Variable], pool: &mut Pool) -> Option<Hook<'static>> {
        let tests = self.conditions.iter().map(|&it| site.test(it, operands, pool)).collect::<Option<_>>()?;
        let arguments = self.arguments.iter().map(|&it| site.load(it, operands, pool)).collect::<Option<_>>()?;
        let keeps = site.kept.clone().filter(|_| self.keeps.is_some());
        Some(Hook {
            class: self.hooks,
            name: self.name,
            tests,
            arguments,
            keeps,
            drops: Some("java/lang/VirtualMachineError"),
            shows: None,
        })
    }
}

impl Site<'_> {
    /// The code that loads a value, and its descriptor.
    fn load(&self, value: Value, operands: &[Variable], pool: &mut Pool) -> Option<(Vec<u8>, &'static str)> {
        let variable = match value {
            Value::This => (0, self.code.receiver.clone()?),
            Value::Parameter(index) => {
                let index = index + usize::from(!self.method.is(STATIC));
                frames::values(&self.code.entry.variables).nth(index).map(|(at, kind)| (at as u16, kind.clone()))?
            }
            Value::Operand(depth) => operands.get(depth)?.clone(),
            Value::Kept => self.kept.clone()?,
            Value::Sync(class) => return self.field("sync", class, pool),
            Value::Long(&number) => {
                let (code, descriptor) = self.load(number, operands, pool)?;
                return Some((code.into_iter().chain((descriptor == "I").then_some(I2L)).collect(), "J"));
            }
            Value::Boolean(&flag) => return Some((self.load(flag, operands, pool)?.0, "Z")),
            Value::One => return Some((vec![ICONST_1], "I")),
            Value::Zero => return Some((vec![ICONST_0], "I")),
        };
        match variable.1 {
            Type::Object(_) => Some(snippet::object(variable.0)),
            Type::Plain(_) => Some((snippet::load(&variable)?, ["I", "J"][variable.1.width() - 1])),
            Type::Unconstructed(_) => None,
        }
    }

    fn field(&self, name: &str, class: &str, pool: &mut Pool) -> Option<(Vec<u8>, &'static str)> {
        let (this, descriptor) = self.load(Value::This, &[], pool)?;
        let field = pool.add_field(self.class, name, &format!("L{class};"))?;
        Some(([this, instruction::with_constant(GETFIELD, field)].concat(), descriptor))
    }

    fn test(&self, condition: Condition, operands: &[Variable], pool: &mut Pool) -> Option<Test> {
        let ((code, descriptor), jump) = match condition {
            Condition::Queued => (self.field("head", &format!("{}$Node", self.class), pool)?, IFEQ),
            Condition::Is(value) => (self.load(value, operands, pool)?, IFEQ),
            Condition::NotNegative(value) => (self.load(value, operands, pool)?, IFLT),
        };
        Some(match descriptor {
            "I" | "Z" => (code, jump),
            "J" => ([code, vec![LCONST_0, LCMP]].concat(), jump),
            _ => (code, IFNULL),
        })
    }
}
