//! The options that a JVM was started with, as far as they can be seen from outside.

use std::io;

use super::process::Process;

const VARIABLES_BEFORE: [&str; 4] =
    ["JAVA_TOOL_OPTIONS", "IBM_JAVA_OPTIONS", "OPENJ9_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"];
const VARIABLE_AFTER: &str = "_JAVA_OPTIONS";
const FILE_OPTIONS: [&str; 4] = ["@", "-XX:VMOptionsFile=", "-XX:Flags=", "-Xoptionsfile="];

/// In the order in which they take effect.
pub struct Options(Vec<String>);

impl Options {
    pub fn read(process: &Process) -> io::Result<Self> {
        let (environment, command) = (process.read("environ")?, process.read("cmdline")?);
        let variable = |name: &str| {
            let value = environment.split('\0').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='));
            words(value.unwrap_or_default())
        };
        let before = VARIABLES_BEFORE.into_iter().flat_map(variable);
        let mut options = Vec::new();
        for option in before.chain(command.split('\0')).chain(variable(VARIABLE_AFTER)) {
            let file = FILE_OPTIONS.iter().find_map(|start| option.strip_prefix(start));
            match file.and_then(|file| process.text_of(&process.find(file.as_ref()).ok()?).ok()) {
                Some(text) => options.extend(words(&text).map(String::from)),
                None => options.push(option.into()),
            }
        }
        Ok(Self(options))
    }

    /// The value of one of HotSpot's switches, if it is given. A file of flags leaves out the `-XX:`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.0.iter().rev().find_map(|option| match option.trim_start_matches("-XX:").strip_suffix(name)? {
            "+" => Some(true),
            "-" => Some(false),
            _ => None,
        })
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|option| option.strip_prefix("-D")?.strip_prefix(name)?.strip_prefix('='))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(str::split_whitespace).map(|word| word.trim_matches(['"', '\'']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_counts_and_a_comment_does_not() {
        let text = "-XX:+One '-XX:-One'\n+Two -XX:-NotTwo -Da=1 -Da=2 -Dab=3\n # -XX:+Three";
        let options = Options(words(text).map(String::from).collect());
        assert_eq!(["One", "Two", "Three"].map(|name| options.flag(name)), [Some(false), Some(true), None]);
        assert_eq!([options.property("a"), options.property("b")], [Some("2"), None]);
    }
}
