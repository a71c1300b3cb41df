//! The rules by which findings are picked, through the library's own interface.

use evtrace_analysis::{Files, Filter, Label, Source, Traces};
use evtrace_format::Nanos;
use evtrace_report::findings::{Findings, Grade};

const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../cli/tests/fixtures/version-1.0.evt");

fn findings(top: Option<usize>) -> Findings {
    let traces = Traces { paths: &[RECORDED.into()], filter: &Filter::default(), opener: &Files };
    Findings::read(&traces, Source::Locks, top).unwrap()
}

fn sum(times: impl Iterator<Item = Nanos>) -> Nanos {
    Nanos(times.map(|time| time.0).sum())
}

#[test]
fn what_is_listed_and_the_rest_add_up() {
    for top in [None, Some(0), Some(1), Some(usize::MAX)] {
        let Findings { summary, contention, rest, .. } = findings(top);
        assert_eq!(summary.grade(), Grade::Notable);
        assert_eq!(sum(contention.iter().map(|lock| lock.time)) + rest.time, summary.total);
        assert!(
            contention.iter().filter(|lock| lock.waking.is_none()).is_sorted_by(|worse, next| worse.time >= next.time)
        );
        for (lock, side) in contention.iter().flat_map(|lock| lock.sides.iter().map(move |side| (lock, side))) {
            assert_eq!(sum(side.lines.iter().map(|line| line.time)) + side.rest.time, lock.time);
        }
    }
}

#[test]
fn there_is_no_culprit_where_nearly_all_time_is_unknown() {
    let lock = &findings(None).contention[0];
    let [unknown, glimpse, ..] = &lock.sides[0].lines[..] else { panic!("{lock:?}") };
    assert!(unknown.name.label == Label::Unknown && matches!(glimpse.name.label, Label::Line(_)), "{lock:?}");
    assert_eq!(lock.unowned.as_ref().unwrap().0.label, Label::Unknown);
    assert!(lock.culprit.is_none(), "{lock:?}");
}
