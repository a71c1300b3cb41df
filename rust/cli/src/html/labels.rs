//! Numbers the names, stacks and chains that the page shows.

use std::borrow::Borrow;
use std::hash::Hash;
use std::rc::Rc;

use evtrace_analysis::{Aspect, names};
use evtrace_format::{Catalog, StackId};
use foldhash::HashMap;

/// The number of a text or of a node, or a class of lengths. Its column says which.
pub type Label = u32;

/// Numbers distinct things from zero.
pub struct Numbering<T> {
    pub items: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    pub fn number<B: Eq + Hash + ?Sized>(&mut self, item: &B, own: impl FnOnce(&B) -> T) -> u32
    where
        T: Borrow<B>,
    {
        self.numbers.get(item).copied().unwrap_or_else(|| {
            let (item, number) = (own(item), self.items.len() as u32);
            self.items.push(item.clone());
            self.numbers.insert(item, number);
            number
        })
    }
}

/// A frame of a stack, or a part of a chain. A parent has a lower number than its children.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub parent: Option<Label>,
    pub text: Label,
    pub line: u32,
}

/// A spelling remembers each pair of lock and stack, so it is made anew after this many uses.
const MOST_USES: usize = 1 << 17;

/// The labels of one aspect, as the analysis numbers and spells them in `L`, with their numbers on the page.
pub struct Spelled<L> {
    pub aspect: Aspect,
    make: fn(&[Aspect]) -> L,
    key: fn(&L, usize) -> Vec<Rc<str>>,
    spelling: L,
    on_page: Vec<Label>,
    uses: usize,
}

impl<L> Spelled<L> {
    pub fn new(aspect: Aspect, make: fn(&[Aspect]) -> L, key: fn(&L, usize) -> Vec<Rc<str>>) -> Self {
        Self { aspect, make, key, spelling: make(&[aspect]), on_page: Vec::new(), uses: 0 }
    }

    /// `number` asks the spelling for its number of the label.
    pub fn label(&mut self, labels: &mut Labels, number: impl FnOnce(&mut L) -> usize) -> Label {
        if self.uses == MOST_USES {
            *self = Self::new(self.aspect, self.make, self.key);
        }
        self.uses += 1;
        let number = number(&mut self.spelling);
        if number == self.on_page.len() {
            self.on_page.push(labels.text(&(self.key)(&self.spelling, number)[0]));
        }
        self.on_page[number]
    }
}

#[derive(Default)]
pub struct Labels {
    pub texts: Numbering<Rc<str>>,
    pub nodes: Numbering<Node>,
    stacks: HashMap<StackId, Label>,
}

impl Labels {
    pub fn text(&mut self, text: &str) -> Label {
        self.texts.number(text, |text| text.into())
    }

    /// The node for a text that stands in place of a stack.
    pub fn placeholder(&mut self, text: &str) -> Label {
        self.child(None, text, 0)
    }

    /// The last node of a path of texts.
    pub fn path<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Label {
        let last = texts.into_iter().fold(None, |parent, text| Some(self.child(parent, text, 0)));
        last.unwrap_or_else(|| self.placeholder(""))
    }

    /// The node of a stack's innermost frame.
    pub fn stack(&mut self, id: StackId, catalog: &Catalog) -> Label {
        if let Some(&known) = self.stacks.get(&id) {
            return known;
        }
        let stack = catalog.stack(id).filter(|stack| !stack.frames.is_empty());
        let mut node = stack.filter(|stack| stack.truncated).map(|_| self.placeholder(names::TRUNCATED));
        for &frame in names::frames(catalog, id).iter().rev() {
            let method = names::method(catalog, frame);
            node = Some(self.child(node, method.as_deref().unwrap_or(names::UNKNOWN), frame.line));
        }
        let node = node.unwrap_or_else(|| self.placeholder(names::UNKNOWN));
        self.stacks.insert(id, node);
        node
    }

    fn child(&mut self, parent: Option<Label>, text: &str, line: u32) -> Label {
        let node = Node { parent, text: self.text(text), line };
        self.nodes.number(&node, Node::clone)
    }
}
