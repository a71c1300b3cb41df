//! Settings as people type them.

use evtrace_runtime::Source;
use evtrace_runtime::config::{Config, Destination, setting, words_to_list};

fn parse(list: &str) -> Config {
    Config::default().with(list).unwrap()
}

fn error(list: &str) -> String {
    Config::default().with(list).unwrap_err().to_string()
}

#[test]
fn case_and_spaces_do_not_matter_but_in_file_names() {
    let config =
        parse(" FILE = My Trace.EVT , Precision=EXACT,memory= 2 MB,events=Locks + WAITS,consumer=File,, x-mine=1,");
    assert_eq!((config.file.as_str(), config.exact, config.memory), ("My Trace.EVT", true, 2 << 20));
    assert_eq!(config.events.to_string(), "locks+waits");
    assert_eq!(parse("Consumer=Java").consumer, Destination::Java);
    assert_eq!(parse(""), Config::default());
}

#[test]
fn sizes_take_any_common_unit() {
    for size in ["1048576", "1048576b", "1024k", "1024 KiB", "1m", "1M", "1mb"] {
        assert_eq!(parse(&format!("maxsize={size}")).max_size, Some(1 << 20), "{size}");
    }
    assert_eq!(parse("maxsize=1g,maxsize=none").max_size, None);
}

#[test]
fn quotes_keep_commas_and_outer_spaces() {
    assert_eq!(parse("file=\"a,b.evt \",stackdepth=3").file, "a,b.evt ");
    assert_eq!(parse("file=it's.evt").file, "it's.evt");
}

#[test]
fn any_value_can_be_spelled_in_a_list_and_in_words() {
    assert_eq!(parse("file='it''s, \"so\"'").file, "it's, \"so\"");
    for value in ["plain", "it's", "'", "''", "\"a\"", " a", "a x=1", "a,b", "it's, \"so\" x=1", "',x-a='"] {
        let item = setting("file", value);
        assert_eq!(parse(&format!("{item},stackdepth=3")).file, value);
        assert_eq!(parse(&words_to_list(&format!("{item} stackdepth=3"))).file, value);
        assert_eq!(item.contains('"'), value.contains('"'));
    }
}

#[test]
fn errors_name_the_mistake_and_the_nearest_valid_word() {
    let cases = [
        ("stakdepth=3", "unknown key \"stakdepth\"; did you mean \"stackdepth\"?"),
        ("precision=exakt", "bad value \"exakt\" for precision: did you mean \"exact\"?"),
        ("events=locks+wait", "did you mean \"waits\"?"),
        ("stackdepth=0", "from 1 to 65535"),
        ("memory=lots", "such as 512k"),
        ("memory=-1", "such as 512k"),
        ("memory=1", "the least is 16k"),
        ("memory=99999999999999999999g", "such as 512k"),
        ("memory=17g", "the most is 16g"),
        ("file", "file needs a value"),
        ("file=", "give a file name"),
        ("file=-", "give a file or a pipe"),
        ("consumer=java,file=a.evt", "consumer=java writes no file"),
        ("file=a.evt,consumer=java", "consumer=java writes no file"),
        ("maxage=1h", "maxage is for a folder"),
        ("file=a.evt,start=manual,period=1m", "period is for a folder"),
        ("file=a/,maxage=7", "with its unit"),
        ("file=a/,period=1ms", "from 1s"),
        ("file=\"a", "must end with the quote"),
        ("file='a''", "must end with the quote"),
        ("a\nb=1", "unknown key \"a\\nb\""),
    ];
    for (list, expected) in cases {
        assert!(error(list).contains(expected) && !error(list).contains('\n'), "{list}: {}", error(list));
    }
}

#[test]
fn each_code_in_a_file_name_is_expanded_once() {
    let name = |pattern: &str| parse(&format!("file=/{pattern}")).path().to_str().unwrap()[1..].to_owned();
    let pid = std::process::id();
    assert_eq!(name("é %p-%%p-%%%p-100%"), format!("é {pid}-%p-%{pid}-100%"));
    assert_eq!(name("%t").replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00_00-00-00");
}

#[test]
fn jcmd_words_are_split_only_before_a_key() {
    let config = parse(&words_to_list(" file=/my dir/a b.evt  events = locks + waits,stackdepth=9 maxsize=1 m"));
    assert_eq!((config.file.as_str(), config.events.has(Source::Waits)), ("/my dir/a b.evt", true));
    assert_eq!((config.stack_depth, config.max_size), (9, Some(1 << 20)));
    assert_eq!(parse(&words_to_list("file=\"a b=c.evt\" stackdepth=2")).file, "a b=c.evt");
}

#[test]
fn the_displayed_settings_read_back() {
    let config = parse("events=all,precision=exact,stackdepth=7,memory=100001,maxsize=3g");
    assert_eq!(parse(&config.to_string()), config);
}

#[test]
fn a_folder_has_limits_unless_they_are_lifted() {
    let usual = parse("file=a/");
    assert!(usual.to_string().ends_with(",period=60s,maxage=604800s") && usual.series.max_size == Some(1 << 30));
    let lifted = parse("MaxAge = None,period=none,maxsize=none,file=a/");
    assert!(lifted.to_string().ends_with(",period=none,maxage=none,maxsize=none"));
    for config in [usual, lifted, parse("file=a/,maxsize=1m")] {
        assert_eq!(parse(&format!("file=a/,{config}")), config);
    }
}

#[test]
fn each_source_and_its_interval_reads_back() {
    let config = parse("events=Alloc+methods, alloc-interval = 0, method-interval=500 US");
    assert_eq!(
        (config.alloc_interval, config.method_interval.0, config.events.has(Source::Locks)),
        (0, 500_000, false)
    );
    assert_eq!(
        config.to_string(),
        "events=alloc+methods,precision=adaptive,stackdepth=256,memory=64m,alloc-interval=0,method-interval=500us"
    );
    assert_eq!(parse("events=all"), parse("events=compiler+methods+alloc+vm-locks+steps"));
    for (list, hint) in [
        ("method-interval=10", "with its unit"),
        ("method-interval=1us", "from 100us"),
        ("alloc-interval=-1", "or 0"),
        ("events=allocs", "\"alloc\"?"),
    ] {
        assert!(error(list).contains(hint), "{}", error(list));
    }
}

#[test]
fn the_later_list_decides_between_a_file_and_java() {
    let consumer = |launch: &str, start: &str| parse(launch).with(start).unwrap().consumer;
    assert_eq!(consumer("consumer=java", "file=a.evt"), Destination::File);
    assert_eq!(consumer("file=a.evt", "consumer=java"), Destination::Java);
}
