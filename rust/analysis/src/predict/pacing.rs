//! Finds the threads that sleep until a deadline. Time that they save is only slept away.
//!
//! Such a thread sleeps less after a slow round, so its rounds begin more regularly than its sleeps last. With sleeps
//! of any other sort, a round varies at least as much as the sleep in it.

use foldhash::HashMap;

use super::script::{Action, Draft};

const FEWEST_ROUNDS: usize = 16;

/// Sleeps that vary by less than this share of their length tell nothing.
const STEADY: f64 = 0.02;

pub fn add(drafts: &mut [Draft]) {
    let mut rounds = HashMap::<_, [Vec<f64>; 2]>::default();
    for draft in drafts.iter().filter(|draft| draft.lasts) {
        let mut ends = HashMap::default();
        for gap in &draft.gaps {
            if let Some(before) = ends.insert(gap.before, gap.end) {
                let [periods, sleeps] = rounds.entry((draft.group, gap.before)).or_default();
                periods.push((gap.end - before).0 as f64);
                sleeps.push(draft.steps[gap.step].1.sleeping.into());
            }
        }
    }
    rounds.retain(|_, [periods, sleeps]| {
        let [(_, of_periods), (sleep, of_sleeps)] = [spread(periods), spread(sleeps)];
        periods.len() >= FEWEST_ROUNDS && of_sleeps >= STEADY * sleep && of_periods < of_sleeps / 2.0
    });
    for Draft { group, steps, time, gaps, .. } in drafts {
        for gap in gaps.iter().filter(|gap| rounds.contains_key(&(*group, gap.before))) {
            let (_, step) = &mut steps[gap.step];
            (step.sleeping, step.waking, step.action) = (0.0, 0.0, Action::Clock((gap.end - time.start).0 as f64));
        }
    }
}

/// The median of some values, and their median distance from it, which replaces each.
fn spread(values: &mut [f64]) -> (f64, f64) {
    let median = |values: &mut [f64]| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
    let middle = median(values);
    values.iter_mut().for_each(|value| *value = (*value - middle).abs());
    (middle, median(values))
}
