//! Names in what javac makes of `Shapes.java`, and in garbage.

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use super::*;
use crate::bytes::Reader;
use crate::pool::Pool;
use crate::weave::{self, Dialect};

const SHAPES: &str = include_str!("Shapes.java");

static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let javac = env::var_os("JAVA_HOME").map_or("javac".into(), |home| Path::new(&home).join("bin/javac"));
    let (source, folder) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/src/naming/Shapes.java"), tempfile::tempdir().unwrap());
    let status = Command::new(javac).args(["--release", "17", source, "-d"]).arg(folder.path()).status();
    assert!(status.expect("these tests need a JDK").success());
    let mut paths = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths.into_iter().map(|path| fs::read(path).unwrap()).collect()
});

#[derive(Clone, Default)]
struct Declared {
    class: u64,
    flags: u16,
    name: Vec<u8>,
    descriptor: Vec<u8>,
    code: Vec<u8>,
}

#[derive(Default)]
struct Loaded {
    flags: u16,
    /// The superclass first.
    supertypes: Vec<ClassId>,
    pool: Vec<u8>,
    fields: Vec<Declared>,
}

/// Class files. Any other class is there too, without members.
#[derive(Default)]
struct Files {
    names: RefCell<Vec<Vec<u8>>>,
    classes: std::collections::HashMap<u64, Loaded>,
    methods: Vec<Declared>,
}

impl Files {
    fn of(files: impl Iterator<Item = Vec<u8>>) -> Self {
        let mut all = Self::default();
        files.for_each(|file| all.load(&file).unwrap());
        all
    }

    fn id(&self, name: &[u8]) -> ClassId {
        let mut names = self.names.borrow_mut();
        let known = names.iter().position(|known| known == name);
        names.extend(known.is_none().then(|| name.into()));
        ClassId(known.unwrap_or(names.len() - 1) as u64)
    }

    fn load(&mut self, file: &[u8]) -> Option<()> {
        let reader = &mut Reader(&file[8..]);
        let (pool, flags) = (Pool::read(reader)?, reader.u16()?);
        let named = |reader: &mut Reader| Some(self.id(pool.class_name(reader.u16()?)?));
        let (class, supertypes) = (named(reader)?.0, [vec![named(reader)?], reader.list(named)?].concat());
        let member = |reader: &mut Reader| {
            let (flags, name, descriptor) = (reader.u16()?, pool.text(reader.u16()?)?, pool.text(reader.u16()?)?);
            let body = reader.attributes()?.into_iter().find(|&(name, _)| pool.text(name) == Some(b"Code"));
            let code = body.and_then(|(_, body)| Reader(&body[4..]).sized()).unwrap_or_default();
            Some(Declared { class, flags, name: name.into(), descriptor: descriptor.into(), code: code.into() })
        };
        let fields = reader.list(member)?;
        self.methods.extend(reader.list(member)?);
        self.classes.insert(class, Loaded { flags, supertypes, pool: file[8..].into(), fields });
        Some(())
    }

    fn steps(&self, name: &str) -> (MethodId, Vec<Step>) {
        let id = MethodId(self.methods.iter().position(|it| it.name == name.as_bytes()).expect(name) as u64);
        (id, sources::find(self.code(id).unwrap(), 0).expect(name))
    }

    /// The stack of a thread that blocks in these methods. A frame of the JDK's stands for a synchronizer's own.
    fn stack(&mut self, methods: &[&str]) -> (Vec<Place>, Role) {
        let (first, steps) = self.steps(methods[0]);
        let (mut stack, role) = match steps.iter().rfind(|step| step.opcode == MONITORENTER) {
            Some(enter) => (vec![(first, enter.at)], Role::Monitor),
            None => {
                let call = steps.iter().find(|step| calls(step, b"lock") || calls(step, b"await")).unwrap();
                let part = if calls(call, b"await") { "$ConditionObject" } else { "" };
                let class = self.id(format!("java/util/concurrent/locks/AbstractQueuedSynchronizer{part}").as_bytes());
                let name = call.member.as_ref().unwrap().name.clone();
                self.methods.push(Declared { class: class.0, name, descriptor: b"()V".into(), ..Declared::default() });
                (vec![(MethodId(self.methods.len() as u64 - 1), 0), (first, call.at)], Role::Synchronizer)
            }
        };
        for pair in methods.windows(2) {
            let (caller, steps) = self.steps(pair[1]);
            let call = steps.iter().find(|step| calls(step, pair[0].as_bytes()) || calls(step, b"run"));
            stack.push((caller, call.unwrap().at));
        }
        (stack, role)
    }
}

impl Program for Files {
    fn class(&self, class: ClassId) -> Option<Class> {
        let (name, loaded) = (self.names.borrow()[class.0 as usize].clone(), self.classes.get(&class.0));
        Some(Class { name, flags: loaded.map_or(0, |it| it.flags), superclass: loaded.map(|it| it.supertypes[0]) })
    }

    fn interfaces(&self, class: ClassId) -> Vec<ClassId> {
        self.classes.get(&class.0).map_or(Vec::new(), |it| it.supertypes[1..].into())
    }

    fn methods(&self, class: ClassId, name: &[u8]) -> Vec<MethodId> {
        let all = self.methods.iter().zip(0..);
        all.filter(|(it, _)| it.class == class.0 && it.name == name).map(|(_, id)| MethodId(id)).collect()
    }

    fn field_flags(&self, class: ClassId, field: &Member) -> Option<u16> {
        self.classes.get(&class.0)?.fields.iter().find(|it| it.name == field.name).map(|it| it.flags)
    }

    fn subtypes(&self, class: ClassId, _most: usize) -> Option<Vec<ClassId>> {
        let is_below =
            |&other: &ClassId| hierarchy::supertypes(self, other).unwrap()[1..].iter().any(|it| it.0 == class);
        Some(self.classes.keys().copied().map(ClassId).filter(is_below).collect())
    }

    fn subtypes_version(&self, _class: ClassId) -> u64 {
        7
    }

    fn method(&self, method: MethodId) -> Option<Method> {
        let Declared { class, flags, name, descriptor, .. } = self.methods[method.0 as usize].clone();
        Some(Method { class: ClassId(class), name, descriptor, flags })
    }

    fn code(&self, method: MethodId) -> Option<Code> {
        let method = &self.methods[method.0 as usize];
        Code::with_pool(method.code.clone(), &self.classes.get(&method.class)?.pool)
    }

    fn named_class(&self, _method: MethodId, _at: usize, name: &[u8]) -> Option<ClassId> {
        Some(self.id(name))
    }
}

/// Each expected name, and its stack.
fn cases() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let lines = SHAPES.lines().filter_map(|line| line.trim().strip_prefix("//= ")?.split_once(": "));
    lines.map(|(name, stack)| (name, stack.split(' ').collect()))
}

fn check_shapes(mut files: Files) {
    let mut wrong = Vec::new();
    for (expected, methods) in cases() {
        let (stack, role) = files.stack(&methods);
        let found = name(&files, &stack, role).name.map_or(b"-".into(), |it| [it.class, it.member].join(&b'.'));
        wrong.extend((found != expected.as_bytes()).then(|| format!("{} in {methods:?}", found.escape_ascii())));
    }
    assert!(cases().count() > 30 && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_shape_has_its_name_or_none() {
    check_shapes(Files::of(FILES.iter().cloned()));
}

#[test]
fn hooks_change_no_name() {
    let woven = |file: &Vec<u8>| weave::weave(file, Dialect { spins: true, stops: true });
    assert!(FILES.iter().filter_map(woven).count() > 2);
    check_shapes(Files::of(FILES.iter().map(|file| woven(file).unwrap_or(file.clone()))));
}

#[test]
fn a_name_says_what_it_follows_from() {
    let mut files = Files::of(FILES.iter().cloned());
    let mut basis = |methods: &[&str]| {
        let (mut stack, role) = files.stack(methods);
        stack.push(stack[0]);
        let Naming { frames, premises, .. } = name(&files, &stack, role);
        (frames, premises)
    };
    assert_eq!(basis(&["alias"]), (1, vec![]));
    assert_eq!(basis(&["ofThis", "callsOfThis"]), (1, vec![]));
    assert_eq!(basis(&["second", "middle", "passesBoth"]), (3, vec![]));
    assert_eq!(basis(&["byVirtualGetter"]), (1, vec![(files.id(b"Shapes$Base"), 7)]));
}

#[test]
fn damaged_code_causes_no_panic() {
    let (mut files, mut random, mut named) = (Files::of(FILES.iter().cloned()), fastrand::Rng::with_seed(16), 0);
    let stacks = Vec::from_iter(cases().map(|(_, methods)| files.stack(&methods)));
    let whole = files.methods.clone();
    for _ in 0..40 {
        files.methods.clone_from(&whole);
        for code in files.methods.iter_mut().map(|method| &mut method.code).filter(|code| !code.is_empty()) {
            for _ in 0..random.usize(..3) {
                *random.choice(code.iter_mut()).unwrap() = random.u8(..203);
            }
        }
        named += stacks.iter().filter(|(stack, role)| name(&files, stack, *role).name.is_some()).count();
    }
    assert!(named > 100, "the damage left too little to search");
}

#[test]
fn a_method_that_would_take_long_is_given_up() {
    let find = |jumps: usize| {
        // It has the last of all variables, which makes each block dear.
        let bytes = [&[196, 25, 255, 0, 87][..], &[167, 0, 3].repeat(jumps), &[177]].concat();
        sources::find(Code::new(bytes, |_| None).unwrap(), 0)
    };
    assert!(find(3).is_some() && find(10_000).is_none());
}
