//! Takes out of a label whatever differs between two runs, or after an edit elsewhere in the file.

use evtrace_analysis::Label;
use evtrace_format::{Catalog, Frame};
use evtrace_text::spell;

/// The label without line numbers, the numbers of locks, lambdas and processes, and the addresses of hidden classes.
pub fn comparable(label: &Label, catalog: &Catalog) -> String {
    let code = |label: &Label| without_generated(&spell(label, catalog));
    match label {
        Label::Thread(name) => without(name, "#", |character| character.is_ascii_digit()),
        Label::Process(id) => catalog.process(*id).map(|process| process.program.clone()).unwrap_or_default(),
        Label::Class(class) | Label::Lock(class, ..) => without_generated(class),
        Label::Method(..) => code(label),
        Label::Line(frame) => code(&Label::Line(Frame { line: 0, ..*frame })),
        Label::Call(frame, callee) => code(&Label::Call(Frame { line: 0, ..*frame }, *callee)),
        Label::Stack(_) => {
            let method =
                |frame: Label| if let Label::Line(line) = frame { Label::method(line.method, catalog) } else { frame };
            label.frames(catalog).into_iter().map(|frame| code(&method(frame))).collect::<Vec<_>>().join(";")
        }
        _ => spell(label, catalog),
    }
}

/// The same for runs of one and the same code, whose lines and lambdas keep their numbers.
pub fn repeatable(label: &Label, catalog: &Catalog) -> String {
    match label {
        Label::Method(..) | Label::Line(_) | Label::Call(..) | Label::Stack(_) => {
            without_addresses(&spell(label, catalog))
        }
        _ => comparable(label, catalog),
    }
}

fn without_addresses(name: &str) -> String {
    without(&without(name, "/0x", |c| c.is_ascii_hexdigit()), "+0x", |c| c.is_ascii_hexdigit())
}

/// Takes out the numbers that the JVM and javac put into names.
fn without_generated(name: &str) -> String {
    let name = without_addresses(name);
    // javac calls a lambda's body `lambda$method$7`, and counts through the class.
    match name.split_once(".lambda$") {
        Some((class, rest)) => format!("{class}.lambda${}", without(rest, "$", |c| c.is_ascii_digit())),
        None => name,
    }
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
    use evtrace_format::{Method, Stack};

    use super::*;

    #[test]
    fn only_numbers_that_change_between_runs_go() {
        let mut catalog = Catalog::default();
        let frames =
            [("p.B2", "f3", 57), ("p.A", "lambda$main$12", 9), ("p.A$1", "run", 7)].map(|(class, name, line)| {
                let method = Method { class: class.into(), name: name.into(), file: "A.java".into() };
                Frame { method: catalog.add_method(method), line }
            });
        let stack = catalog.add_stack(Stack { frames: frames.into(), truncated: true });
        for (label, expected) in [
            (Label::Stack(stack), "[truncated];p.A$1.run;p.A.lambda$main;p.B2.f3"),
            (Label::Call(frames[0], frames[2].method), "p.B2.f3(A.java) in p.A$1.run"),
            (Label::Lock("p.Cache2".into(), 2, 31), "p.Cache2"),
            (Label::Class("p.A$$Lambda/0x00007f3c1c000a00".into()), "p.A$$Lambda"),
            (Label::Thread("virtual#31".into()), "virtual"),
            (Label::Thread("http:8080-exec-1".into()), "http:8080-exec-1"),
        ] {
            assert_eq!(comparable(&label, &catalog), expected);
        }
    }
}
