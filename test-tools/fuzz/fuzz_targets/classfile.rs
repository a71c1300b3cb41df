//! Any bytes as a class file: to be woven, and to be searched for the name of a lock.

#![no_main]

use evtrace_classfile::lending::{self, Host};
use evtrace_classfile::naming::{self, Class, ClassId, Code, Member, Method, MethodId, Program, Role};
use evtrace_classfile::weave::{self, Dialect};
use evtrace_classfile::{initialising, instruction, name_of, parameters, toggle_final};

/// One class, whose every method has the same code.
struct Alike<'a> {
    code: &'a [u8],
    pool: &'a [u8],
}

impl Program for Alike<'_> {
    fn class(&self, _: ClassId) -> Option<Class> {
        Some(Class { name: b"C".into(), flags: 0, superclass: None })
    }

    fn interfaces(&self, _: ClassId) -> Vec<ClassId> {
        Vec::new()
    }

    fn methods(&self, _: ClassId, _: &[u8]) -> Vec<MethodId> {
        vec![MethodId(2)]
    }

    fn field_flags(&self, _: ClassId, _: &Member) -> Option<u16> {
        Some(0)
    }

    fn subtypes(&self, _: ClassId, _: usize) -> Option<Vec<ClassId>> {
        Some(Vec::new())
    }

    fn subtypes_version(&self, _: ClassId) -> u64 {
        0
    }

    fn method(&self, _: MethodId) -> Option<Method> {
        Some(Method { class: ClassId(1), name: b"lock".into(), descriptor: b"()Ljava/lang/Object;".into(), flags: 0 })
    }

    fn code(&self, _: MethodId) -> Option<Code> {
        Code::with_pool(self.code.into(), self.pool)
    }

    fn named_class(&self, _: MethodId, _: usize, _: &[u8]) -> Option<ClassId> {
        Some(ClassId(1))
    }
}

/// The last four bytes say where a method's code is, after its length, and where in that a thread stands.
fn search(bytes: &[u8]) -> Option<()> {
    let number = |at: usize| Some(usize::from(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?)));
    let (start, at) = (number(bytes.len().checked_sub(4)?)?, number(bytes.len() - 2)?);
    let (code, pool) = (bytes.get(start + 2..)?.get(..number(start)?)?, bytes.get(8..)?);
    let at = at % instruction::decode(code)?.len().max(1) * 2;
    let (program, stack) = (Alike { code, pool }, [(MethodId(1), at), (MethodId(2), at + 1)]);
    for role in [Role::Monitor, Role::Synchronizer, Role::Pool] {
        naming::name(&program, &stack, role);
    }
    naming::grip(&program, &stack, b"C.lock");
    initialising::needed_class(code, at, || Some(pool.into())).map(drop)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (dialect, pool) =
        (Dialect { spins: bytes.len().is_multiple_of(2), stops: true }, [("take".into(), "give".into())]);
    let changed = [
        weave::weave(bytes, dialect),
        lending::weave(bytes, &pool, Host::Agent(dialect)).ok().flatten(),
        parameters::are_dropped(bytes).then(|| parameters::restore(bytes, |_, _| Some(None))).flatten(),
    ];
    // Only a class file that can be read to its last method can be made final.
    for changed in changed.iter().flatten() {
        assert!(name_of(changed) == name_of(bytes) && toggle_final(changed).is_some());
    }
    search(bytes);
});
