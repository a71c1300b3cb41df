//! Takes out of a label whatever differs between two runs, or after an edit elsewhere in the file.

use evtrace_analysis::Aspect;

/// The label without line numbers, the numbers of locks, lambdas and processes, and the addresses of hidden classes.
pub fn comparable(aspect: Aspect, label: &str) -> String {
    let is_digit = |character: char| character.is_ascii_digit();
    let label = match aspect {
        Aspect::Thread | Aspect::Owner | Aspect::RootOwner => return without(label, "#", is_digit),
        Aspect::ThreadGroup | Aspect::Kind | Aspect::Compiler | Aspect::Tier | Aspect::Phase => return label.into(),
        Aspect::Process => return label.split_once(" (pid ").map_or("", |(program, _)| program).into(),
        Aspect::Lock => without(label, "#", |character| is_digit(character) || character == '.'),
        _ => without(label, ":", is_digit),
    };
    let label = without(&without(&label, "/0x", |c| c.is_ascii_hexdigit()), "+0x", |c| c.is_ascii_hexdigit());
    // javac calls a lambda's body `lambda$method$7`, and counts through the class.
    let frame = |frame: &str| match frame.split_once(".lambda$") {
        Some((class, rest)) => format!("{class}.lambda${}", without(rest, "$", is_digit)),
        None => frame.into(),
    };
    label.split(';').map(frame).collect::<Vec<_>>().join(";")
}

/// Removes each `mark` that is followed by a number, and that number.
fn without(text: &str, mark: &str, is_digit: impl Fn(char) -> bool) -> String {
    let mut parts = text.split(mark);
    let mut result = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let rest = part.trim_start_matches(&is_digit);
        result.extend([if rest.len() == part.len() { mark } else { "" }, rest]);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_that_change_between_runs_go() {
        for (aspect, label, expected) in [
            (
                Aspect::Stack,
                "[truncated];p.A$1.run:7;p.A.lambda$main$12:9;p.B2.f3:0",
                "[truncated];p.A$1.run;p.A.lambda$main;p.B2.f3",
            ),
            (
                Aspect::OwnerActivityLine,
                "p.A.f(A.java:57) in java.net.Socket.read",
                "p.A.f(A.java) in java.net.Socket.read",
            ),
            (Aspect::Lock, "p.Cache2#2.31", "p.Cache2"),
            (Aspect::Class, "p.A$$Lambda/0x00007f3c1c000a00", "p.A$$Lambda"),
            (Aspect::Thread, "virtual#31", "virtual"),
            (Aspect::Owner, "http:8080-exec-1", "http:8080-exec-1"),
            (Aspect::Process, "app.jar (pid 1, a/app.evt)", "app.jar"),
        ] {
            assert_eq!(comparable(aspect, label), expected);
        }
    }
}
