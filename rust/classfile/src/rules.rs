//! Says where in a known method a hook is called, and with what.
//!
//! A hook's descriptor follows from what it is given, so one rule serves the `int` and `long` twins.
//! Each reference is passed as an `Object`.

use crate::class::{Method, STATIC};
use crate::code::Code;
use crate::edits::Edits;
use crate::instruction::{self, ALOAD, DUP2, ILOAD, INVOKESTATIC, LLOAD};
use crate::pool::{Callee, Pool};

const OBJECT: &str = "Ljava/lang/Object;";

/// The start of a class's name, and the start of a method's name and descriptor.
pub(crate) type Call = (&'static str, &'static str);

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Entry,
    /// With `true`, the hook is first given the method's result, and returns it.
    Return(bool),
    Throw,
    Before(Call),
    /// The hook is first given the call's result, if it has one, and returns it.
    After(Call),
    /// The hook is given the receiver and the arguments.
    InsteadOf(Call),
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Receiver,
    Parameter(usize),
    /// The two references on top of the stack, which stay there.
    TopTwo,
}

pub(crate) struct Rule {
    pub classes: &'static [&'static str],
    /// The start of each method's name and descriptor.
    pub methods: &'static [&'static str],
    pub place: Place,
    /// The hook's class.
    pub hooks: &'static str,
    pub name: &'static str,
    pub arguments: &'static [Argument],
}

fn starts(name: &[u8], descriptor: &[u8], start: &str) -> bool {
    name.iter().chain(descriptor).take(start.len()).eq(start.as_bytes())
}

/// The parameters and the result.
fn split(descriptor: &[u8]) -> Option<(&str, &str)> {
    str::from_utf8(descriptor).ok()?.strip_prefix('(')?.split_once(')')
}

impl Rule {
    pub fn is_for(&self, class: &[u8]) -> bool {
        self.classes.iter().any(|name| name.as_bytes() == class)
    }

    pub fn covers(&self, method: &Method) -> bool {
        self.methods.iter().any(|start| starts(method.name, method.descriptor, start))
    }

    /// Says whether the method has a place for the hook. `None` if it has, but is not as the rule expects.
    pub fn apply(&self, method: &Method, code: &Code, pool: &mut Pool, edits: &mut Edits) -> Option<bool> {
        let mut calls: Vec<(usize, Callee)> = Vec::new();
        if let Place::Before((class, start)) | Place::After((class, start)) | Place::InsteadOf((class, start)) =
            self.place
        {
            let all = code.instructions.iter().filter_map(|each| Some((each.at, pool.callee(each.called()?)?)));
            calls.extend(
                all.filter(|(_, to)| to.class.starts_with(class.as_bytes()) && starts(to.name, to.descriptor, start)),
            );
            if calls.is_empty() {
                return Some(false);
            }
        }

        let (loads, types, words) = self.loads(method, edits.keeps_receiver)?;
        edits.words = edits.words.max(words);
        let mut call = |descriptor: String| {
            let hook = pool.add_method(self.hooks, self.name, &descriptor)?;
            Some([loads.clone(), instruction::with_constant(INVOKESTATIC, hook)].concat())
        };
        let passing = |result: &str| format!("({}{types}){result}", if result == "V" { "" } else { result });
        match self.place {
            Place::Entry => edits.entry.extend(call(passing("V"))?),
            Place::Throw => edits.on_throw.extend(call(passing("V"))?),
            Place::Return(with_result) => {
                let hook = call(passing(if with_result { split(method.descriptor)?.1 } else { "V" }))?;
                let returns = code.instructions.iter().filter(|instruction| instruction.is_return());
                returns.for_each(|instruction| edits.at(instruction.at).before.extend(&hook));
            }
            place => {
                for (at, callee) in calls {
                    let ((parameters, result), edit) = (split(callee.descriptor)?, edits.at(at));
                    match place {
                        Place::Before(_) => edit.before.extend(call(passing("V"))?),
                        Place::After(_) => edit.after.extend(call(passing(result))?),
                        _ => {
                            let class = str::from_utf8(callee.class).ok()?;
                            edit.instead = Some(call(format!("(L{class};{parameters}){result}"))?);
                        }
                    }
                }
            }
        }
        Some(true)
    }

    /// The code that loads the arguments, their descriptors, and the words that they take.
    fn loads(&self, method: &Method, keeps_receiver: bool) -> Option<(Vec<u8>, String, u16)> {
        let width = |letter: u8| 1 + u16::from(matches!(letter, b'J' | b'D'));
        let (parameters, mut code, mut types, mut words) = (method.parameters(), Vec::new(), String::new(), 0);
        for argument in self.arguments {
            let (letter, variable) = match *argument {
                Argument::Receiver => keeps_receiver.then_some((b'L', 0))?,
                Argument::Parameter(index) => {
                    let before: u16 = parameters.get(..index)?.iter().copied().map(width).sum();
                    (*parameters.get(index)?, before + u16::from(!method.is(STATIC)))
                }
                Argument::TopTwo => {
                    code.push(DUP2);
                    (types, words) = (types + OBJECT + OBJECT, words + 2);
                    continue;
                }
            };
            let (opcode, descriptor) = match letter {
                b'L' => (ALOAD, OBJECT),
                b'J' => (LLOAD, "J"),
                b'I' => (ILOAD, "I"),
                b'Z' => (ILOAD, "Z"),
                _ => return None,
            };
            code.extend(instruction::load(opcode, variable));
            (types, words) = (types + descriptor, words + width(letter));
        }
        Some((code, types, words))
    }
}
