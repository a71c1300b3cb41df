//! Any text as settings, in the flag's syntax and in jcmd's.

#![no_main]

use evtrace_runtime::config::{Config, setting, words_to_list};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let labelled = Config::default().with(&setting("x-any", text));
    assert_eq!(labelled.map(|config| config.labels), Ok(vec![("x-any".into(), text.into())]));
    for list in [text, &words_to_list(text)] {
        match Config::default().with(list) {
            Ok(config) => {
                config.path();
                assert_eq!(config.with(&config.to_string()), Ok(config));
            }
            Err(error) => assert!(!error.to_string().contains('\n')),
        }
    }
});
