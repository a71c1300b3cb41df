//! The record that declares a chunk's types. It is a tree of elements with attributes, whose texts are in a table.

use evtrace_analysis::Numbering;

use super::types::{DECLARATIONS, Declaration, Field, Form, Sort, Type};
use super::wire::Bytes;

struct Element {
    name: &'static str,
    attributes: Vec<(String, String)>,
    children: Vec<Self>,
}

impl Element {
    fn new(name: &'static str, children: impl IntoIterator<Item = Self>) -> Self {
        Self { name, attributes: Vec::new(), children: children.into_iter().collect() }
    }

    fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.attributes.push((key.into(), value.to_string()));
        self
    }

    fn write(&self, texts: &mut Numbering<String>, out: &mut Bytes) {
        let mut index = |text: &str| texts.insert_full(text.into()).0;
        out.count(index(self.name)).count(self.attributes.len());
        for (key, value) in &self.attributes {
            out.count(index(key)).count(index(value));
        }
        out.count(self.children.len());
        self.children.iter().for_each(|child| child.write(texts, out));
    }
}

fn annotation(id: Type) -> Element {
    Element::new("annotation", []).with("class", u64::from(id))
}

fn label(text: &str) -> Option<Element> {
    (!text.is_empty()).then(|| annotation(Type::Label).with("value", text))
}

fn field(&(name, text, form): &Field) -> Element {
    let of = |id: Type, meaning: Option<Element>| {
        Element::new("field", label(text).into_iter().chain(meaning)).with("name", name).with("class", u64::from(id))
    };
    match form {
        Form::Plain(id) => of(id, None),
        Form::Key(id) => of(id, None).with("constantPool", true),
        Form::Array(id) => of(id, None).with("dimension", 1),
        Form::Amount(meaning, None) => of(Type::Long, Some(annotation(meaning))),
        Form::Amount(meaning, Some(unit)) => of(Type::Long, Some(annotation(meaning).with("value", unit))),
    }
}

fn class(declared: &Declaration) -> Element {
    let mut class = Element::new("class", declared.fields.iter().map(field).chain(label(declared.label)))
        .with("name", declared.name)
        .with("id", u64::from(declared.id));
    match declared.sort {
        Sort::Value => class,
        Sort::Simple => class.with("simpleType", true),
        Sort::Annotation | Sort::Content => {
            class.children.extend((declared.sort == Sort::Content).then(|| annotation(Type::Meaning)));
            class.with("superType", "java.lang.annotation.Annotation")
        }
        Sort::Event(path) => {
            let add = |category: Element, (index, name)| category.with(&format!("value-{index}"), name);
            class.children.push(path.iter().enumerate().fold(annotation(Type::Category), add));
            class.with("superType", "jdk.jfr.Event")
        }
    }
}

/// The body of the record, which is the same in every chunk.
pub fn body() -> Bytes {
    const TYPE: u8 = 0;
    const REVISION: u8 = 1;
    let region = Element::new("region", []).with("locale", "en_US").with("gmtOffset", 0);
    let root = Element::new("root", [Element::new("metadata", DECLARATIONS.iter().map(class)), region]);
    let (mut texts, mut tree, mut body) = (Numbering::default(), Bytes::default(), Bytes::default());
    root.write(&mut texts, &mut tree);
    // It needs no start and no duration.
    body.number(TYPE).null().null().number(REVISION).count(texts.len());
    texts.iter().fold(&mut body, |body, text| body.text(text)).append(&tree.0);
    body
}
