//! The tables that the profiles of one request share.

use std::hash::Hash;

use evtrace_analysis::{Label, Numbering};
use evtrace_format::Catalog;
use foldhash::HashMap;

use super::messages::{self, Attribute, Function, Line, Link, Location, Stack, Value};
use crate::profile::describe;

/// Index zero is the empty entry.
struct Table<T>(Numbering<T>);

impl<T: Default + Eq + Hash> Default for Table<T> {
    fn default() -> Self {
        Self(Numbering::from_iter([T::default()]))
    }
}

impl<T: Eq + Hash> Table<T> {
    fn index(&mut self, entry: T) -> i32 {
        self.0.insert_full(entry).0 as i32
    }

    fn entries(self) -> Vec<T> {
        self.0.into_iter().collect()
    }
}

#[derive(Default)]
pub struct Dictionary {
    strings: Table<String>,
    attributes: Table<Attribute>,
    functions: Table<Function>,
    locations: Table<Location>,
    stacks: Table<Stack>,
    /// The location of each frame, so that it is spelled once.
    frames: HashMap<Label, i32>,
}

impl Dictionary {
    pub fn string(&mut self, text: &str) -> i32 {
        self.strings.index(text.into())
    }

    pub fn attribute(&mut self, key: &str, value: impl Into<Value>) -> i32 {
        let key = self.string(key);
        self.attributes.index(Attribute { key, value: Some(value.into()) })
    }

    pub fn stack(&mut self, stack: &Label, catalog: &Catalog) -> i32 {
        let locations = stack.frames(catalog).into_iter().rev().map(|frame| self.location(frame, catalog)).collect();
        self.stacks.index(Stack { locations })
    }

    fn location(&mut self, frame: Label, catalog: &Catalog) -> i32 {
        if let Some(&known) = self.frames.get(&frame) {
            return known;
        }
        let (name, file, line) = describe(&frame, catalog);
        let function = Function { name: self.string(&name), file: self.string(file) };
        let lines = vec![Line { function: self.functions.index(function), line }];
        let attributes = vec![self.attribute("profile.frame.type", "jvm")];
        *self.frames.entry(frame).or_insert(self.locations.index(Location { lines, attributes }))
    }

    pub fn finish(self) -> messages::Dictionary {
        messages::Dictionary {
            mappings: vec![()],
            locations: self.locations.entries(),
            functions: self.functions.entries(),
            links: vec![Link { trace: vec![0; 16], span: vec![0; 8] }],
            strings: self.strings.entries(),
            attributes: self.attributes.entries(),
            stacks: self.stacks.entries(),
        }
    }
}
