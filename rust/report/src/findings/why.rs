//! Why a lock was kept for so long, or stayed free; and the advice that follows from that.

use evtrace_analysis::{Aspect, Label, Owner, State};
use evtrace_format::{Catalog, LockId, Nanos, StackId};
use evtrace_text::{Name, percent};
use foldhash::HashMap;

use super::survey::Waiting;
use super::times::Times;
use super::{Contention, Sentence};

/// A reason needs this many percent of a finding's time for advice. With less, the evidence is mixed.
const DECISIVE: u64 = 60;

/// What has less than one in this many of a finding's time is left out of its sentences.
const NEGLIGIBLE: u64 = 50;

/// The reasons for the time of some waits. Each list has the largest first.
#[derive(Clone, Debug, Default)]
pub struct Why {
    /// The time in which the lock was held, by its owner's state.
    pub states: Vec<(Name, Nanos)>,
    /// The time in which it was free, by the cause.
    pub handoffs: Vec<(Name, Nanos)>,
    /// The method whose releases came before most of that.
    pub released_by: Option<Name>,
    /// Where the owners were for most of the time in the largest state, if samples tell.
    pub activity: Option<Name>,
    /// The entries of the waiter and the owner that have the most time together, and that time.
    pub entries: Option<([Name; 2], Nanos)>,
}

impl Why {
    /// `section` gives the method of the critical section that ends at a stack.
    pub(super) fn of(waits: &[&Waiting], section: impl Fn(LockId, Owner) -> Label, catalog: &Catalog) -> Self {
        let (mut doings, mut pairs) = (HashMap::<_, (LockId, Nanos)>::default(), HashMap::<_, Nanos>::default());
        for Waiting { place, parts, .. } in waits {
            for &(part, time) in parts {
                doings.entry((part.owner == Owner::Handoff, part.doing)).or_insert((place.lock, Nanos::ZERO)).1 += time;
                if let Owner::Thread(_, stack) = part.owner {
                    *pairs.entry([place.waiter.1, stack]).or_default() += time;
                }
            }
        }
        let [mut states, mut handoffs, mut releasers, mut activities] = <[Times; 4]>::default();
        for (&(is_free, doing), &(lock, time)) in &doings {
            if is_free {
                handoffs.add(Label::state(doing.state), time);
                releasers.add(section(lock, Owner::Thread(Default::default(), doing.stack)), time);
            } else {
                states.add(Label::state(doing.state), time);
            }
        }
        let states = Vec::from_iter(states.ranked(Aspect::OwnerState, catalog));
        for (&(is_free, doing), &(_, time)) in &doings {
            if !is_free && Label::state(doing.state) == states[0].0.label {
                activities.add(Label::activity(doing.stack, catalog), time);
            }
        }
        let is_most = |(name, time): &(Name, Nanos)| !name.label.is_placeholder() && time.0 > states[0].1.0 / 2;
        let named = |(name, _): (Name, Nanos)| Some(name).filter(|name| !name.label.is_placeholder());
        Self {
            handoffs: handoffs.ranked(Aspect::HandoffCause, catalog).collect(),
            released_by: releasers.ranked(Aspect::ReleasedBy, catalog).next().and_then(named),
            activity: activities.ranked(Aspect::OwnerActivityLine, catalog).next().filter(is_most).and_then(named),
            entries: main_entries(pairs, catalog),
            states,
        }
    }
}

fn main_entries(pairs: HashMap<[StackId; 2], Nanos>, catalog: &Catalog) -> Option<([Name; 2], Nanos)> {
    let (mut known, mut times) = (HashMap::<StackId, Label>::default(), HashMap::<[Label; 2], Nanos>::default());
    let entry = |stack| Owner::Thread(Default::default(), stack).label(LockId::UNKNOWN, Aspect::Entry, catalog);
    for (stacks, time) in pairs {
        *times.entry(stacks.map(|stack| known.entry(stack).or_insert_with(|| entry(stack)).clone())).or_default() +=
            time;
    }
    let rows = times.into_iter().map(|(key, sums)| evtrace_analysis::Row { key: key.into(), sums }).collect();
    let main =
        evtrace_text::ranked(rows, &[Aspect::Entry, Aspect::OwnerEntry], catalog, |&time| time).into_iter().next()?;
    let is_named = main.key.iter().all(|name| !name.label.is_placeholder());
    Some((main.key.try_into().ok().filter(|_| is_named)?, main.sums))
}

fn time_in(list: &[(Name, Nanos)], state: State) -> Nanos {
    list.iter().find(|(name, _)| name.label == Label::State(state)).map_or(Nanos::ZERO, |&(_, time)| time)
}

impl Contention {
    /// What to do, if one reason has most of the time.
    pub fn advice(&self) -> Option<Sentence> {
        let Why { states, handoffs, activity, .. } = &self.why;
        let (held, free) = (|state| time_in(states, state), |state| time_in(handoffs, state));
        let (quota, crowd) = (free(State::Quota), free(State::NoCore));
        let call = activity.as_ref().map_or("", |name| name.text.rsplit(" in ").next().unwrap_or_default());
        let io = format!("The owner {}", io_words(call));
        let or_larger = |of_lock, of_limit| if self.is_limit { of_limit } else { of_lock };
        let reasons: [(Nanos, &str, bool, &str); _] = [
            (
                held(State::Io),
                &io,
                true,
                or_larger("move that call out of the lock", "make that call faster, or raise the limit"),
            ),
            (held(State::Sleeping), "The owner sleeps", true, "let go before sleeping"),
            (held(State::Waiting), "The owner waits for another thread", true, "let go before waiting"),
            (
                held(State::Blocked),
                "The owner is blocked itself",
                false,
                "fix that other lock first: --chains names it",
            ),
            (
                held(State::Running),
                "The owner computes",
                true,
                or_larger("do less under the lock, or split it", "let go before that work"),
            ),
            (
                held(State::Paused) + free(State::Paused),
                "The JVM was paused",
                false,
                "look at its collections, and not at this lock",
            ),
            (
                held(State::NoCore) + crowd + quota,
                "The owner or the next in line had no core",
                false,
                if quota > crowd {
                    "shorter sections will not help: raise the CPU quota, or use less CPU"
                } else {
                    "shorter sections will not help: run fewer threads, or add cores"
                },
            ),
            (
                free(State::NoCarrier),
                "The next in line had no carrier",
                false,
                "find the virtual threads that keep the carriers busy",
            ),
            (
                free(State::Waking) - self.waking.unwrap_or_default(),
                "Threads were being woken",
                false,
                if self.is_fair {
                    "use an unfair lock, which lets a running thread go first"
                } else {
                    "take the lock less often"
                },
            ),
        ];
        let (time, fact, has_place, remedy) = reasons.into_iter().max_by_key(|reason| reason.0)?;
        let mut sentence = Sentence::default().text(format!("{fact} for {} of this time", percent(time, self.time)));
        if let Some(activity) = activity.as_ref().filter(|_| has_place) {
            sentence = sentence.text(", at ").name(activity);
        }
        (time.0 / DECISIVE >= (self.time.0 / 100).max(1)).then(|| sentence.text(format!(", so {remedy}.")))
    }

    /// Who waits for whom in the program's own words, the owners' states, and the causes of the handoffs.
    pub(super) fn reasons(&self) -> impl Iterator<Item = Sentence> {
        let Why { states, handoffs, released_by, entries, .. } = &self.why;
        let list = |title: &str, all: &[(Name, Nanos)]| {
            let shown = Vec::from_iter(all.iter().filter(|(_, time)| time.0 >= self.time.0 / NEGLIGIBLE));
            let add = |sentence: Sentence, (at, (name, time)): (usize, &&(Name, Nanos))| {
                sentence
                    .text(if at == 0 { title } else { ", " })
                    .name(name)
                    .text(format!(" {}", percent(*time, self.time)))
            };
            let is_known = shown.iter().any(|(name, _)| !name.label.is_placeholder());
            is_known.then(|| shown.iter().enumerate().fold(Sentence::default(), add))
        };
        let entries =
            entries.iter().filter(|([waiter, owner], _)| waiter.label != owner.label).map(|([waiter, owner], time)| {
                let share = format!(" in {} of this time", percent(*time, self.time));
                Sentence::default().name(waiter).text(" waits for ").name(owner).text(share)
            });
        let handoffs = list("Handoff: ", handoffs).map(|sentence| match released_by {
            Some(method) => sentence.text("; most of all after a release in ").name(method),
            None => sentence,
        });
        entries.chain(list("Owner's state: ", states)).chain(handoffs).map(|sentence| sentence.text("."))
    }
}

/// For the JDK's method that an owner called.
fn io_words(call: &str) -> String {
    let thing = [("Socket", "a socket"), ("File", "a file")].into_iter().find(|(word, _)| call.contains(word));
    let verb = [(".read", "reads"), (".write", "writes to")].into_iter().find(|(word, _)| call.contains(word));
    match (verb, thing) {
        (Some((_, verb)), Some((_, thing))) => format!("{verb} {thing}"),
        (None, Some((_, thing))) => format!("waits for {thing}"),
        (_, None) => "waits for input or output".into(),
    }
}
