//! Puts `MethodParameters` attributes back into a class file from which a JVM has dropped them.

use std::collections::HashMap;

use crate::bytes::{Reader, put_sized, put_u16};
use crate::class::Class;

const ATTRIBUTE: &[u8] = b"MethodParameters";

/// One entry of the attribute.
pub struct Parameter {
    /// In modified UTF-8.
    pub name: Option<Vec<u8>>,
    /// Its access flags.
    pub flags: u16,
}

/// `None` for a method without the attribute.
pub type Parameters = Option<Vec<Parameter>>;

/// Whether the attribute's name is among the constants, though no method has it.
pub fn are_dropped(bytes: &[u8]) -> bool {
    Class::read(bytes).is_some_and(|class| {
        let mut attributes = class.members.iter().filter_map(|member| Reader(member.attributes).attributes()).flatten();
        class.pool.texts().any(|text| text == ATTRIBUTE)
            && attributes.all(|(name, _)| class.pool.text(name) != Some(ATTRIBUTE))
    })
}

/// The class file with what `parameters_of` gives for each method's name and descriptor. `None` if that lacks a
/// method, or the constants lack a name. None is added: HotSpot may move a new one, and not follow it here.
pub fn restore(bytes: &[u8], mut parameters_of: impl FnMut(&[u8], &[u8]) -> Option<Parameters>) -> Option<Vec<u8>> {
    let class = Class::read(bytes)?;
    let indices: HashMap<&[u8], u16> = class.pool.indexed_texts().map(|(index, text)| (text, index)).collect();
    let mut changes = Vec::new();
    for member in &class.members {
        let Some(parameters) = parameters_of(member.name, member.descriptor)? else { continue };
        let mut body = vec![u8::try_from(parameters.len()).ok()?];
        for parameter in parameters {
            put_u16(&mut body, parameter.name.map_or(Some(0), |name| indices.get(&name[..]).copied())?)?;
            put_u16(&mut body, parameter.flags)?;
        }
        let (mut old, mut new) = (Reader(member.attributes), Vec::new());
        put_u16(&mut new, old.u16()?.checked_add(1)?)?;
        new.extend(old.0);
        put_u16(&mut new, *indices.get(ATTRIBUTE)?)?;
        put_sized(&mut new, &body);
        changes.push((class.place_of(member.attributes), new));
    }
    class.replace(changes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A class that has the methods `a(I)V` and `b(I)V`, with these tables of attributes.
    fn class_with(a: &[u8], b: &[u8]) -> Vec<u8> {
        let text = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
        let pool = ["C", "a", "b", "(I)V", "size", "MethodParameters"].map(text).concat();
        let (start, own) = ([0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 61, 0, 8], [7, 0, 1, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 2]);
        [&start[..], &pool, &own, &[4, 0, 0, 2, 0, 4], a, &[4, 0, 0, 3, 0, 4], b, &[0, 0]].concat()
    }

    fn restore_b(name: Option<&str>) -> Option<Vec<u8>> {
        let parameter = || Parameter { name: name.map(Vec::from), flags: 0x10 };
        restore(&class_with(&[0, 0], &[0, 0]), |method, _| Some((method == b"b").then(|| vec![parameter()])))
    }

    #[test]
    fn the_attribute_comes_back_with_the_constants_that_it_had() {
        let named = class_with(&[0, 0], &[0, 1, 0, 6, 0, 0, 0, 5, 1, 0, 5, 0, 0x10]);
        assert!(are_dropped(&class_with(&[0, 0], &[0, 0])) && !are_dropped(&named));
        assert_eq!(restore_b(Some("size")), Some(named));
        assert_eq!(restore_b(None), Some(class_with(&[0, 0], &[0, 1, 0, 6, 0, 0, 0, 5, 1, 0, 0, 0, 0x10])));
    }

    #[test]
    fn what_cannot_come_back_whole_is_refused() {
        assert_eq!(restore_b(Some("weight")), None);
        assert_eq!(restore(&class_with(&[0, 0], &[0, 0]), |method, _| (method == b"a").then_some(None)), None);
    }
}
