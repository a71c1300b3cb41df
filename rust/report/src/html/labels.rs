//! Numbers the names, stacks and chains that the page shows.

use std::hash::Hash;
use std::rc::Rc;

use evtrace_analysis::{Aspect, Counted, Label, Labeler, Numbering};
use evtrace_format::{Catalog, StackId};
use evtrace_text::spell;
use foldhash::HashMap;

/// The number of a text or of a node, or a class of lengths. Its column says which.
pub type LabelId = u32;

/// The number of an item, which is copied only if it is new.
pub fn number<T: Eq + Hash + ?Sized>(all: &mut Numbering<Rc<T>>, item: &T) -> u32
where
    for<'a> Rc<T>: From<&'a T>,
{
    all.get_index_of(item).unwrap_or_else(|| all.insert_full(item.into()).0) as u32
}

/// A frame of a stack, or a part of a chain. A parent has a lower number than its children.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub parent: Option<LabelId>,
    pub text: LabelId,
    pub line: u32,
}

/// Gives the labels of a cube's row for some aspects. Each label is known as a text and as a node, since a placeholder
/// can be in a column of either kind.
pub struct Aspects {
    are_stacks: Vec<bool>,
    labeler: Labeler<[LabelId; 2]>,
}

impl Aspects {
    pub fn new(aspects: &[Aspect]) -> Self {
        Self { are_stacks: aspects.iter().map(|aspect| aspect.is_stack()).collect(), labeler: Labeler::new(aspects) }
    }

    pub fn row(
        &mut self,
        counted: Counted,
        labels: &mut Labels,
        catalog: &Catalog,
    ) -> impl Iterator<Item = LabelId> + use<'_> {
        self.labeler.trim();
        let key = self.labeler.number(counted, catalog, |label| match label {
            Label::Stack(id) => [labels.stack(*id, catalog); 2],
            _ => {
                let text = labels.text(&spell(label, catalog));
                [text, if label.is_placeholder() { labels.child(None, text, 0) } else { text }]
            }
        });
        self.labeler.key(key).zip(&self.are_stacks).map(|(label, &is_stack)| label[usize::from(is_stack)])
    }
}

#[derive(Default)]
pub struct Labels {
    pub texts: Numbering<Rc<str>>,
    pub nodes: Numbering<Node>,
    stacks: HashMap<StackId, LabelId>,
}

impl Labels {
    pub fn text(&mut self, text: &str) -> LabelId {
        number(&mut self.texts, text)
    }

    /// The last node of a path of labels, each with a line. Without any, it is that of an empty text.
    pub fn path(&mut self, path: impl IntoIterator<Item = (Label, u32)>, catalog: &Catalog) -> LabelId {
        let last = path.into_iter().fold(None, |parent, (label, line)| {
            let text = self.text(&spell(&label, catalog));
            Some(self.child(parent, text, line))
        });
        last.unwrap_or_else(|| {
            let text = self.text("");
            self.child(None, text, 0)
        })
    }

    /// The node of a stack's innermost frame.
    fn stack(&mut self, id: StackId, catalog: &Catalog) -> LabelId {
        if let Some(&known) = self.stacks.get(&id) {
            return known;
        }
        let frames = Label::Stack(id).frames(catalog).into_iter().map(|frame| match frame {
            Label::Line(frame) => (Label::method(frame.method, catalog), frame.line),
            placeholder => (placeholder, 0),
        });
        let node = self.path(frames, catalog);
        self.stacks.insert(id, node);
        node
    }

    fn child(&mut self, parent: Option<LabelId>, text: LabelId, line: u32) -> LabelId {
        self.nodes.insert_full(Node { parent, text, line }).0 as LabelId
    }
}
