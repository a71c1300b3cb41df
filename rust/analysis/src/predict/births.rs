//! Says when the threads begin that are there for only a part of the time, such as one for each task.
//!
//! No hook sees who starts a thread. It is taken to be the lasting thread that it wakes, or that others of its sort
//! wake about then. If there is none, it begins when it did in the recording.

use std::ops::Range;

use evtrace_format::Nanos;
use foldhash::HashMap;

use super::links::Links;
use super::script::{Action, Draft, Need};

pub fn add(drafts: &mut [Draft], links: &[Links], range: &Range<Nanos>) {
    let is_brief = |draft: &Draft| !draft.lasts && !draft.steps.is_empty();
    let brief = Vec::from_iter((0..drafts.len()).filter(|&thread| is_brief(&drafts[thread])));
    let woken = |thread: usize| links[thread].wakes.iter().filter(|link| drafts[link.waiter].lasts);
    let mut by_group = HashMap::<_, Vec<_>>::default();
    for &thread in &brief {
        by_group.entry(drafts[thread].group).or_default().extend(woken(thread).map(|it| (it.time.end, it.waiter)));
    }
    by_group.values_mut().for_each(|wakes| wakes.sort_unstable());
    let parent = |&thread: &usize| {
        let (wakes, birth) = (&by_group[&drafts[thread].group], drafts[thread].time.start);
        let next = wakes.get(wakes.partition_point(|&(time, _)| time < birth)).or(wakes.last());
        woken(thread).next().map(|link| link.waiter).or(next.map(|&(_, waiter)| waiter))
    };
    for (parent, thread) in Vec::from_iter(brief.iter().map(parent)).into_iter().zip(brief) {
        let birth = drafts[thread].time.start;
        let latest = |parent: usize| Some((parent, drafts[parent].steps[..drafts[parent].place(birth)].last()?.0));
        let (action, delay) = match parent.and_then(latest) {
            Some((parent, place)) => {
                (Action::Await { thread: parent as u32, place, need: Need::Request }, birth - place)
            }
            None => (Action::Clock((birth - range.start).0 as f64), Nanos::ZERO),
        };
        let draft = &mut drafts[thread];
        (draft.steps[0].1.action, draft.steps[1].1.sleeping, draft.time) = (action, delay.0 as f32, range.clone());
    }
}
