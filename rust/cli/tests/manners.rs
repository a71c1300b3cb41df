//! Help, completions, terminals and pipes.

mod common;

use std::process::{Command, Stdio};

use common::evtrace;
use common::scene::*;
use unicode_width::UnicodeWidthStr;

const EVTRACE: &str = env!("CARGO_BIN_EXE_evtrace");
const COMMANDS: [&str; 8] = ["record", "report", "html", "diff", "export", "print", "info", "completions"];

#[test]
fn every_help_has_examples() {
    for args in COMMANDS.map(|command| format!("{command} --help")).into_iter().chain(["--help".into()]) {
        let help = evtrace(&args, b"").stdout;
        assert!(
            help.split_once("Example").is_some_and(|(_, examples)| examples.contains("evtrace ")),
            "{args}: {help}"
        );
    }
}

#[test]
fn a_typo_gets_the_nearest_name() {
    for (args, nearest) in [
        ("reprot", "'report'"),
        ("report - --lock-clas X", "'--lock-class'"),
        ("report - --by root-onwer", "'root-owner'"),
        ("diff a b --event aloc", "'alloc'"),
        ("print - --format jsonn", "'jsonl'"),
    ] {
        let outcome = evtrace(args, b"");
        let tip = outcome.stderr.lines().find(|line| line.contains("tip:"));
        assert!(outcome.status == 2 && tip.is_some_and(|tip| tip.contains(nearest)), "{args}: {}", outcome.stderr);
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_flags_and_aspects() {
    let script = evtrace("completions bash", b"").stdout;
    for (words, expected) in
        [("di", "diff"), ("report --cha", "--chains"), ("report --by root-owner-m", "root-owner-method")]
    {
        let ask = format!(
            "COMP_WORDS=(evtrace {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _evtrace evtrace \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        let output = Command::new("bash").arg("-c").arg(format!("{script}\n{ask}")).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().trim(), expected);
    }
}

#[test]
fn a_closed_pipe_is_silent_but_opens_no_gate() {
    let (trace, idle) = (chain().file(), Scene::lasting(10).file());
    let (trace, idle) = (trace.display(), idle.display());
    let run = |args: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Command::new(EVTRACE).args(args.split(' ')).stdout(writer).stderr(Stdio::piped()).output().unwrap()
    };
    let formats = ["table", "json", "csv"].map(|format| format!("--format {format}"));
    let commands = [format!("report {trace}"), format!("report {trace} --chains"), format!("diff {idle} {trace}")];
    let commands = commands.iter().flat_map(|command| formats.iter().map(move |format| format!("{command} {format}")));
    for args in
        commands.chain([format!("print {trace}"), format!("info {trace}"), "completions zsh".into(), "--help".into()])
    {
        let output = run(&args);
        assert!(output.status.success() && output.stderr.is_empty(), "{args}: {output:?}");
    }
    assert_eq!(run(&format!("diff {idle} {trace} --fail-above 1%")).status.code(), Some(3));
}

/// util-linux's `script` gives the command a terminal.
#[cfg(target_os = "linux")]
#[test]
fn only_a_terminal_gets_colour_and_its_width() {
    let class = "com.example.shop.pricing.internal.cache.SupplierPriceCacheWithAVeryLongName";
    let trace = Scene::lasting(1000)
        .block(("worker", class, "price", 1), "p.L", ("updater", class, "refresh", 2), 0..500)
        .file();
    let args = format!("report {} --by method,owner-method", trace.display());
    let on_terminal = |environment: &str| {
        let command = format!("stty cols 80 rows 24; TERM=xterm NO_COLOR= COLUMNS= {environment} '{EVTRACE}' {args}");
        let mut script = Command::new("script");
        let output = script.args(["-qec", &command, "/dev/null"]).env("SHELL", "/bin/sh").output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(on_terminal("").contains("\u{1b}[1mBlocked"));
    for plain in ["NO_COLOR=1", "TERM=dumb"].map(on_terminal) {
        assert!(!plain.contains('\u{1b}') && plain.contains("…") && plain.contains("LongName.refresh"), "{plain}");
        assert!(plain.lines().all(|line| line.width() <= 80), "{plain}");
    }
    assert!(!on_terminal("COLUMNS=300").contains('…'));
    let piped = evtrace(&args, b"").stdout;
    assert!(!piped.contains('\u{1b}') && piped.contains(&format!("{class}.price  {class}.refresh")), "{piped}");
}
