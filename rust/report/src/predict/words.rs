//! Limits and refusals in words.

use evtrace_analysis::predict::{Limit, Refusal};
use evtrace_format::Catalog;
use evtrace_text::{count, spell};

/// What dropped events mean for a prediction.
pub const CONSEQUENCE: &str = "the prediction is less sure";

/// A speed-up, to three digits.
pub fn factor(factor: f64) -> String {
    format!("{factor:.*}", [9.995, 99.95].iter().filter(|&&bound| factor < bound).count())
}

/// Goes on from "The limit is".
pub fn limit(limit: &Limit, catalog: &Catalog) -> String {
    match limit {
        Limit::Lock(name) => format!("the lock {}", spell(name, catalog)),
        Limit::Cores(cores) => format!("the CPU, of {}", count(*cores as u64, "core")),
        Limit::Quota(cores) => format!("the CPU quota of {cores} {}", if *cores == 1.0 { "core" } else { "cores" }),
        Limit::Themselves => "the threads' own work".into(),
        Limit::Pool(name) => format!("the pool of {} threads", spell(name, catalog)),
        Limit::Feeder(name) => format!("the pace of the {} threads", spell(name, catalog)),
        Limit::Clock => "the times at which tasks are due".into(),
    }
}

pub fn refusal(refusal: &Refusal, catalog: &Catalog) -> String {
    let reason = match refusal {
        Refusal::NoSteps => {
            "the trace lacks the holds for which nobody waited; record again with --events steps or all, or with \
             events=steps in the JVM's settings"
                .into()
        }
        Refusal::Lossy => {
            "events are missing from over 1% of the time; record again with events=steps alone or a larger memory=, or \
             pick a whole part with --from and --to"
                .into()
        }
        Refusal::TooShort => {
            "too little happens in the trace, which needs half a second with 30 holds or waits of the threads that \
             count; record for longer under load, or widen --from, --to and --thread"
                .into()
        }
        Refusal::NoThreads => "no thread that holds a lock or waits for work passes --thread; widen it".into(),
        Refusal::Unfaithful(pace) => format!(
            "a replay of the unchanged program runs at {:.0}% of its recorded pace; pick a time of steady load with \
             --from and --to, or record on a machine that is otherwise idle",
            100.0 * pace
        ),
        Refusal::FewHolds(method, holds) => {
            format!("{} has only {}; record for longer", spell(method, catalog), count(*holds, "hold"))
        }
        Refusal::Unseen(method) => format!(
            "over a third of the holds of {} began unseen, since a lock is followed only from its first waiter on, and \
             the agent follows 96 monitors; record for longer, or on the patched JDK",
            spell(method, catalog)
        ),
        Refusal::TooHot(method) => format!(
            "the locks of {} are taken over 200,000 times a second, so that tracing distorts its holds; make the change, \
             and compare the two runs",
            spell(method, catalog)
        ),
    };
    format!("no prediction: {reason}")
}
