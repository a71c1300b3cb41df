//! The threads, stacks, methods, classes and texts that events refer to by key.
//!
//! Each chunk defines those that it uses. The JDK's reader carries a key's meaning over from the chunk before,
//! so a key means the same throughout the file.

use std::collections::BTreeMap;
use std::rc::Rc;

use evtrace_analysis::{Label, Numbering};
use evtrace_format::{Catalog, ThreadId};
use evtrace_text::spell;
use foldhash::HashSet;

use super::types::Type;
use super::wire::Bytes;

/// The key of no constant.
pub const NULL: u64 = 0;

/// The class of frames such as `[handoff]`. Readers need one.
const PLACEHOLDERS: &str = "evtrace";

/// A trace has no descriptors, and readers need one.
const DESCRIPTOR: &str = "()V";

#[derive(Clone, PartialEq, Eq, Hash)]
enum Constant {
    /// A symbol, a frame's type or a thread's state.
    Text(u64, Rc<str>),
    Thread(ThreadId),
    Package(Rc<str>),
    Class(Rc<str>),
    Method(Label),
    Stack(Label),
}

#[derive(Default)]
pub struct Constants {
    keys: Numbering<Constant>,
    /// The keys that this chunk defines.
    defined: HashSet<u64>,
    /// For each type, the number of those, and their definitions.
    pools: BTreeMap<Type, (usize, Bytes)>,
}

impl Constants {
    fn key(&mut self, pool: Type, constant: Constant, define: impl FnOnce(&mut Self, &mut Bytes)) -> u64 {
        let key = self.keys.insert_full(constant).0 as u64 + 1;
        if self.defined.insert(key) {
            let mut fields = Bytes::default();
            define(self, &mut fields);
            let (count, pool) = self.pools.entry(pool).or_default();
            *count += 1;
            pool.number(key).append(&fields.0);
        }
        key
    }

    /// A constant of one of the types that have a text for their only field.
    pub fn text(&mut self, pool: Type, text: &str) -> u64 {
        self.key(pool, Constant::Text(pool.into(), text.into()), |_, out| _ = out.text(text))
    }

    pub fn thread(&mut self, id: ThreadId, catalog: &Catalog) -> u64 {
        let Some(thread) = catalog.thread(id) else { return NULL };
        self.key(Type::Thread, Constant::Thread(id), |_, out| {
            let name = &spell(&Label::thread(id, catalog), catalog);
            // A trace lacks the system's id. Mission Control tells threads apart by it, so each gets a number.
            out.text(name).number(id.0).text(name).number(thread.java_id).number(NULL).number(thread.is_virtual);
        })
    }

    pub fn class(&mut self, name: &str) -> u64 {
        let name = if name.is_empty() { PLACEHOLDERS } else { name };
        self.key(Type::Class, Constant::Class(name.into()), |constants, out| {
            let package = name.rsplit_once('.').map_or(NULL, |(package, _)| constants.package(package));
            let name = constants.text(Type::Symbol, &internal_name(name));
            out.number(NULL).number(name).number(package).number(0_u8).number(false);
        })
    }

    fn package(&mut self, name: &str) -> u64 {
        let name = name.rsplit_once("[L").map_or(name, |(_, name)| name);
        self.key(Type::Package, Constant::Package(name.into()), |constants, out| {
            out.number(constants.text(Type::Symbol, &name.replace('.', "/"))).number(NULL).number(true);
        })
    }

    fn method(&mut self, method: Label, catalog: &Catalog) -> u64 {
        self.key(Type::Method, Constant::Method(method.clone()), |constants, out| {
            let (class, name) = match method {
                Label::Method(class, name) => (class, name),
                placeholder => (PLACEHOLDERS.into(), spell(&placeholder, catalog).into()),
            };
            out.number(constants.class(&class)).number(constants.text(Type::Symbol, &name));
            out.number(constants.text(Type::Symbol, DESCRIPTOR)).number(0_u8).number(false);
        })
    }

    /// A placeholder such as `[handoff]` is a stack of one frame.
    pub fn stack(&mut self, stack: Label, catalog: &Catalog) -> u64 {
        self.key(Type::StackTrace, Constant::Stack(stack.clone()), |constants, out| {
            let frames = stack.frames(catalog);
            let is_truncated = frames.first() == Some(&Label::Truncated);
            let frames = &frames[usize::from(is_truncated)..];
            let (unknown, no_index) = (constants.text(Type::FrameKind, "Unknown"), u32::MAX);
            out.number(is_truncated).count(frames.len());
            for frame in frames.iter().rev() {
                let (method, line) = match frame {
                    Label::Line(frame) => (Label::method(frame.method, catalog), frame.line),
                    placeholder => (placeholder.clone(), 0),
                };
                // As an `int`, the largest number is -1, which means that it is not known.
                let line = if line == 0 { u32::MAX } else { line };
                out.number(constants.method(method, catalog)).number(line).number(no_index).number(unknown);
            }
        })
    }

    /// The body of the record that defines this chunk's constants. The next chunk starts with none.
    pub fn take(&mut self) -> Bytes {
        const TYPE: u8 = 1;
        let mut body = Bytes::default();
        // It needs no start, no duration, no earlier record of its kind, and no flags.
        body.number(TYPE).null().null().null().null().count(self.pools.len());
        for (id, (count, definitions)) in std::mem::take(&mut self.pools) {
            body.number(id).count(count).append(&definitions.0);
        }
        self.defined.clear();
        body
    }
}

/// Turns `p.Shop` into `p/Shop`, and `int[]` into `[I`.
fn internal_name(class: &str) -> String {
    const PRIMITIVES: [(&str, &str); 8] = [
        ("boolean", "Z"),
        ("byte", "B"),
        ("char", "C"),
        ("short", "S"),
        ("int", "I"),
        ("long", "J"),
        ("float", "F"),
        ("double", "D"),
    ];
    let element = class.trim_end_matches("[]");
    let (brackets, name) = ("[".repeat((class.len() - element.len()) / 2), element.replace('.', "/"));
    match PRIMITIVES.iter().find(|(primitive, _)| *primitive == element) {
        _ if brackets.is_empty() => name,
        Some((_, letter)) => brackets + letter,
        None => format!("{brackets}L{name};"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn classes_are_named_as_in_a_class_file() {
        let names = ["p.A$B", "byte[]", "p.A[][]", "int"].map(super::internal_name);
        assert_eq!(names, ["p/A$B", "[B", "[[Lp/A;", "int"]);
    }
}
