//! Shapes of code that the JDK's classes lack. `test-jdk/agent` has the JVM verify and compile the usual ones.

use super::*;
use crate::instruction::{ATHROW, MONITOREXIT};

const ALOAD_1: u8 = 43;
const ASTORE_2: u8 = 77;
const ASTORE_3: u8 = 78;
const ALOAD_3: u8 = 45;
const ACONST_NULL: u8 = 1;
const RETURN: u8 = 177;

/// A class of version 49, and so without frames, that has one method `void m(Object)`.
fn class_with(flags: u16, code: &[u8], catches: &[[u16; 3]]) -> Vec<u8> {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
    let text = |text: &str| [&[1][..], &words(&[text.len() as u16]), text.as_bytes()].concat();
    let mut body = [words(&[2, 4, 0, code.len() as u16]), code.into(), words(&[catches.len() as u16])].concat();
    body.extend(catches.iter().flat_map(|&[start, end, handler]| words(&[start, end, handler, 0])).chain([0, 0]));
    let pool = [text("C"), vec![7, 0, 1], text("m"), text("(Ljava/lang/Object;)V"), text("Code")].concat();
    let members = words(&[0, 2, 0, 0, 0, 1, flags, 3, 4, 1, 5, 0, body.len() as u16]);
    [words(&[0xcafe, 0xbabe, 0, 49, 6]), pool, members, body, vec![0, 0]].concat()
}

fn weave(class: &[u8]) -> Option<Vec<u8>> {
    super::weave(class, false)
}

/// Each hook that the woven method calls, and whether a handler of all exceptions covers the call.
fn hooks(class: &[u8]) -> Vec<(String, bool)> {
    calls(&weave(class).unwrap_or(class.into()))
}

fn calls(woven: &[u8]) -> Vec<(String, bool)> {
    let class = Class::read(woven).unwrap();
    let code = Code::read(&class.methods[0], &class.pool).unwrap();
    let calls = code.instructions.iter().filter_map(|each| Some((class.pool.callee(each.called()?)?, each.at)));
    calls.map(|(to, at)| (String::from_utf8_lossy(to.name).into(), code.finally_at(at).is_some())).collect()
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
fn each_hook_that_runs_with_the_monitor_held_is_covered() {
    let covered = |name: &str| (name.to_string(), true);
    let hooks = hooks(&class_with(0, &KOTLIN_BLOCK, &[[2, 4, 7], [7, 8, 7]]));
    assert_eq!(hooks, [covered("entered"), covered("leaving"), covered("leaving")]);
}

#[test]
fn the_hook_for_spins_runs_before_the_monitor_is_held() {
    let class = class_with(0, &KOTLIN_BLOCK, &[[2, 4, 7], [7, 8, 7]]);
    let calls = calls(&super::weave(&class, true).unwrap());
    assert_eq!(calls[0], ("entering".to_string(), false));
    assert_eq!(calls[1..], hooks(&class));
}

#[test]
fn a_block_without_a_handler_is_left_alone() {
    assert_eq!(weave(&class_with(0, &KOTLIN_BLOCK[..7], &[])), None);
}

#[test]
fn a_method_that_reuses_the_variable_of_this_is_left_alone() {
    assert_eq!(hooks(&class_with(SYNCHRONIZED, &[ACONST_NULL, ASTORE_2, RETURN], &[])).len(), 3);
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
