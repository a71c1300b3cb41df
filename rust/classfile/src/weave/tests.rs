//! Shapes of code that the JDK's classes lack. `test-jdk/agent` has the JVM verify and compile the usual ones.

use super::*;
use crate::flow;
use crate::instruction::{ACONST_NULL, ATHROW, DUP, GOTO, LCONST_0, MONITOREXIT, POP};
use crate::pool::Callee;

const ALOAD_1: u8 = 43;
const ASTORE_2: u8 = 77;
const ASTORE_3: u8 = 78;
const ALOAD_3: u8 = 45;
const RETURN: u8 = 177;

/// A class of version 49, and so without frames, that has one method `void m(Object)`.
fn class_with(flags: u16, code: &[u8], catches: &[[u16; 3]]) -> Vec<u8> {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
    let text = |text: &str| [&[1][..], &words(&[text.len() as u16]), text.as_bytes()].concat();
    let mut body = [words(&[3, 4, 0, code.len() as u16]), code.into(), words(&[catches.len() as u16])].concat();
    body.extend(catches.iter().flat_map(|&[start, end, handler]| words(&[start, end, handler, 0])).chain([0, 0]));
    let pool = [text("C"), vec![7, 0, 1], text("m"), text("(Ljava/lang/Object;)V"), text("Code")].concat();
    let members = words(&[0, 2, 0, 0, 0, 1, flags, 3, 4, 1, 5, 0, body.len() as u16]);
    [words(&[0xcafe, 0xbabe, 0, 49, 6]), pool, members, body, vec![0, 0]].concat()
}

fn weave(class: &[u8]) -> Option<Vec<u8>> {
    super::weave(class, Dialect::default())
}

/// The hooks that the woven method calls. Each must have a handler of all exceptions that drops them.
fn hooks(class: &[u8], spins: bool) -> Vec<String> {
    let woven = super::weave(class, Dialect { spins, stops: false }).unwrap();
    let class = Class::read(&woven).unwrap();
    let code = Code::read(&class.methods[0], &class).unwrap();
    let calls = code.instructions.iter().filter_map(|each| Some((class.pool.callee(each.called()?)?, each.at)));
    let name = |(to, at): (Callee, usize)| {
        let first = code.catches.iter().find(|catch| catch.covered.contains(&at)).unwrap();
        assert_eq!((first.class, code.instructions[code.index_of(first.handler).unwrap()].opcode()), (0, POP));
        String::from_utf8_lossy(to.name).into()
    };
    calls.map(name).collect()
}

/// As Kotlin has it: the handler covers the body, and neither exit.
const KOTLIN_BLOCK: [u8; 12] = [
    ALOAD_1,
    MONITORENTER,
    ACONST_NULL,
    ASTORE_2,
    ALOAD_1,
    MONITOREXIT,
    RETURN,
    ASTORE_3,
    ALOAD_1,
    MONITOREXIT,
    ALOAD_3,
    ATHROW,
];

#[test]
fn no_hook_can_throw_into_the_program() {
    let class = class_with(0, &KOTLIN_BLOCK, &[[2, 4, 7], [7, 8, 7]]);
    assert_eq!(hooks(&class, false), ["entered", "leavingBlock", "left", "leavingBlock", "left"]);
    assert_eq!(hooks(&class, true)[..2], ["entering", "entered"]);
}

#[test]
fn operands_wait_in_variables_while_a_hook_runs() {
    const POP2: u8 = 88;
    let code = [LCONST_0, ALOAD_1, MONITORENTER, ALOAD_1, MONITOREXIT, POP2, RETURN];
    let woven = weave(&class_with(0, &code, &[])).unwrap();
    let class = Class::read(&woven).unwrap();
    let code = Code::read(&class.methods[0], &class).unwrap();
    let types = flow::follow(&class, &code).unwrap();
    let operands_at = |opcode: u8| {
        let at_it = code.instructions.iter().zip(&types).filter(move |(each, _)| each.opcode() == opcode);
        at_it.map(|(_, frame)| frame.as_ref().unwrap().operands.clone()).collect::<Vec<_>>()
    };
    assert_eq!(operands_at(GOTO), [[], [], []]);
    assert_eq!(operands_at(POP2), [[Type::LONG, Type::UNUSABLE]]);
}

#[test]
fn a_block_whose_object_is_in_no_variable_is_left_alone() {
    assert_eq!(weave(&class_with(0, &[ALOAD_1, DUP, MONITORENTER, MONITOREXIT, RETURN], &[])), None);
}

#[test]
fn a_method_that_reuses_the_variable_of_this_is_left_alone() {
    assert_eq!(
        hooks(&class_with(SYNCHRONIZED, &[ACONST_NULL, ASTORE_2, RETURN], &[]), false),
        ["entered", "leaving", "leaving"]
    );
    assert_eq!(weave(&class_with(SYNCHRONIZED, &[ACONST_NULL, 75, RETURN], &[])), None);
}

#[test]
fn a_method_is_not_made_too_long_to_be_compiled() {
    let of_length = |length: usize| class_with(SYNCHRONIZED, &[vec![0; length], vec![RETURN]].concat(), &[]);
    assert_eq!(
        [7000, 7995, 9000, 65_530].map(|length| weave(&of_length(length)).is_some()),
        [true, false, true, false]
    );
}

#[test]
fn a_woven_class_is_not_woven_again() {
    assert_eq!(weave(&weave(&class_with(SYNCHRONIZED, &[RETURN], &[])).unwrap()), None);
}

#[test]
fn a_damaged_class_is_refused_or_woven_into_one_that_reads() {
    let (mut random, mut woven) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut class = class_with(SYNCHRONIZED, &KOTLIN_BLOCK, &[[2, 4, 7], [7, 8, 7]]);
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..class.len());
            class[place] = if random.bool() { random.u8(..) } else { random.u8(..16) };
        }
        woven += weave(&class).inspect(|woven| assert!(Class::read(woven).is_some(), "{class:?}")).iter().len();
    }
    assert!(woven > 1000);
}
