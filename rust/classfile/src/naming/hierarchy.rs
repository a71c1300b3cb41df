//! Looks members up in classes and their supertypes, as a JVM does.

use super::program::{ClassId, Member, MethodId, Program};

/// Beyond these, a lookup fails.
const MOST_SUPERTYPES: usize = 96;
const MOST_SUBTYPES: usize = 32;

const ABSTRACT: u16 = 0x400;

/// A class and its supertypes with their names, in the order in which a field is sought (JVMS 5.4.3.2).
pub(super) fn supertypes(program: &dyn Program, class: ClassId) -> Option<Vec<(ClassId, Vec<u8>)>> {
    let (mut found, mut open) = (Vec::new(), vec![class]);
    while let Some(id) = open.pop() {
        let class = program.class(id).filter(|_| found.len() < MOST_SUPERTYPES)?;
        if found.iter().all(|(_, name)| *name != class.name) {
            open.extend(class.superclass.into_iter().chain(program.interfaces(id).into_iter().rev()));
            found.push((id, class.name));
        }
    }
    Some(found)
}

/// The class that declares a field, its name, and the field's flags.
pub(super) fn declaring(program: &dyn Program, class: ClassId, field: &Member) -> Option<(ClassId, Vec<u8>, u16)> {
    if let Some(flags) = program.field_flags(class, field) {
        return Some((class, program.class(class)?.name, flags));
    }
    supertypes(program, class)?.into_iter().find_map(|(id, name)| Some((id, name, program.field_flags(id, field)?)))
}

/// The methods with code that a class may select for a call, each with its flags. Only default methods can be several.
pub(super) fn selected(program: &dyn Program, class: ClassId, callee: &Member) -> Option<Vec<(MethodId, u16)>> {
    let declared = |class| {
        let fitting = |id| program.method(id).filter(|it| it.descriptor == callee.descriptor).map(|it| (id, it.flags));
        program.methods(class, &callee.name).into_iter().find_map(fitting)
    };
    let mut classes = std::iter::successors(Some(class), |&id| program.class(id)?.superclass).take(MOST_SUPERTYPES);
    let mut found = match classes.find_map(declared) {
        Some(method) => vec![method],
        None => supertypes(program, class)?.into_iter().filter_map(|(id, _)| declared(id)).collect(),
    };
    found.retain(|&(_, flags)| flags & ABSTRACT == 0);
    Some(found)
}

/// The same for all of a class's subtypes.
pub(super) fn overriding(program: &dyn Program, class: ClassId, callee: &Member) -> Option<Vec<MethodId>> {
    let mut found = Vec::new();
    for subtype in program.subtypes(class, MOST_SUBTYPES)? {
        found.extend(selected(program, subtype, callee)?.into_iter().map(|(method, _)| method));
    }
    Some(found)
}
