//! Which methods get which hooks. `test-jdk/pools` has the JVM verify and run them, in the real libraries too.

use super::*;
use crate::instruction::{ARETURN, INVOKESPECIAL};

const RETURN: u8 = 177;
const ALOAD_0: u8 = 42;

/// Calls `give()V` of the same class, which is constant 7.
const DELEGATE: &[u8] = &[ALOAD_0, INVOKESPECIAL, 0, 7, RETURN];
const TAKE: (&str, &str, &[u8]) = ("take", "()Ljava/lang/Object;", &[ACONST_NULL, ARETURN]);
const GIVE: (&str, &str, &[u8]) = ("give", "()V", &[RETURN]);

/// A class of version 49, and so without frames, whose methods have these names, descriptors and code.
fn class_with(name: &str, flags: u16, methods: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
    let text = |text: &str| [&[1][..], &words(&[text.len() as u16]), text.as_bytes()].concat();
    let mut pool = [text(name), vec![7, 0, 1], text("Code"), text("give"), text("()V")].concat();
    pool.extend([12, 0, 4, 0, 5, 10, 0, 2, 0, 6]);
    let mut members = words(&[0, 2, 0, 0, 0, methods.len() as u16]);
    for (&(name, descriptor, code), index) in methods.iter().zip((8..).step_by(2)) {
        pool.extend([text(name), text(descriptor)].concat());
        let body = [words(&[2, 4, 0, code.len() as u16]), code.into(), words(&[0, 0])].concat();
        members.extend([words(&[flags, index, index + 1, 1, 3, 0, body.len() as u16]), body].concat());
    }
    [words(&[0xcafe, 0xbabe, 0, 49, 8 + 2 * methods.len() as u16]), pool, members, vec![0, 0]].concat()
}

fn weave_named(class: &[u8]) -> Result<Option<Vec<u8>>, Refusal> {
    weave(class, &[("take".into(), "give".into())], Host::Jdk)
}

/// For each method, its hooks with their descriptors. Each must have a handler of all exceptions.
fn hooks(woven: &[u8]) -> Vec<String> {
    let class = Class::read(woven).unwrap();
    let of = |method: &Method| {
        let code = Code::read(method, &class).unwrap();
        let calls = code.instructions.iter().filter_map(|each| Some((class.pool.callee(each.called()?)?, each.at)));
        let hooks = calls.filter(|(to, _)| is_hooks(to.class)).map(|(to, at)| {
            let first = code.catches.iter().find(|catch| catch.covered.contains(&at)).unwrap();
            let handler = code.instructions[code.index_of(first.handler).unwrap()];
            assert_eq!((first.class, handler.opcode()), (0, instruction::POP));
            String::from_utf8_lossy(&[to.name, to.descriptor].concat()).replace("Ljava/lang/Object;", "L")
        });
        hooks.collect::<Vec<_>>().join(" ")
    };
    class.methods.iter().map(of).collect()
}

#[test]
fn what_is_lent_may_be_an_object_a_number_or_nothing() {
    const IRETURN: u8 = 172;
    let zero = [instruction::ICONST_0, IRETURN];
    let takes = [TAKE, ("take", "(I)I", &zero), ("take", "(J)Z", &zero), ("take", "(F)V", &[RETURN])];
    let gives = [GIVE, ("give", "(I)V", &[RETURN]), ("give", "(JLjava/lang/Object;)V", &[RETURN])];
    for flags in [0, STATIC] {
        let woven = weave_named(&class_with("C", flags, &[&takes[..], &gives].concat())).unwrap().unwrap();
        let taken = ["L", "J", "Z", "Z"].map(|item| format!("poolTaking(L)I poolTaken(I{item})V poolThrown(I)V"));
        let given = ["L", "J", "L"].map(|item| format!("poolGiving(L{item})V"));
        assert_eq!(hooks(&woven), [&taken[..], &given].concat());
        assert_eq!(weave_named(&woven), Ok(None));
    }
}

#[test]
fn a_return_through_two_overloads_counts_once() {
    let woven = weave_named(&class_with("C", 0, &[TAKE, ("give", "(I)V", DELEGATE), GIVE])).unwrap().unwrap();
    assert_eq!(hooks(&woven)[1..], ["", "poolGiving(LL)V"]);
}

#[test]
fn a_pool_gets_all_its_hooks_or_none() {
    assert_eq!(weave_named(&class_with("C", 0, &[TAKE])), Err(Refusal::Method("give".into())));
    let relocated = class_with("x/pool2/impl/GenericObjectPool", 0, &[("borrowObject", TAKE.1, TAKE.2)]);
    assert_eq!(weave(&relocated, &[], Host::Jdk), Err(Refusal::Method("returnObject".into())));
    assert_eq!(weave(&class_with("C", 0, &[TAKE, GIVE]), &[], Host::Jdk), Ok(None));
}

#[test]
fn a_damaged_class_is_refused_or_woven_into_one_that_reads() {
    let (mut random, mut woven) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut class = class_with("C", 0, &[TAKE, ("give", "(I)V", DELEGATE), GIVE]);
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..class.len());
            class[place] = if random.bool() { random.u8(..) } else { random.u8(..16) };
        }
        let result = weave_named(&class).ok().flatten();
        woven += result.inspect(|woven| assert!(Class::read(woven).is_some(), "{class:?}")).iter().len();
    }
    assert!(woven > 1000);
}
