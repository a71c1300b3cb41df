//! Predicts what a program would gain if some of its holds were shorter.
//!
//! Each thread's part of a recording becomes a script of its own work, its holds, and its waits for other threads.
//! The scripts are replayed twice, as they were and with the change. Who waits for a lock or a core, and for
//! how long, is worked out anew each time. The ratio of the two paces is the prediction.

mod agenda;
mod births;
mod estimate;
mod gate;
mod limit;
mod links;
mod log;
mod machine;
mod pacing;
mod program;
mod replay;
mod scheduler;
mod script;
mod spans;

use std::cmp::Reverse;

use estimate::Baseline;
use evtrace_format::{Catalog, Event, Item, LockId, Nanos, StackId};
use foldhash::HashMap;
pub use limit::Limit;
use log::Log;
use program::{Held, Numbers, Program};
use replay::Effect;

use crate::{Blocked, Filter, Label, Observer, Owner, Sections, Window, frames};

/// No more than one part in this many of a recording may lack events.
const MOST_LOST: u64 = 100;

/// A method needs this many holds.
const FEWEST_HOLDS: u64 = 3;

/// A speed-up below this is none.
const NO_GAIN: f64 = 1.03;

/// Takes a share of the time out of each hold whose owner's stack has any of some methods.
#[derive(Clone, Debug)]
pub struct Change {
    /// The methods. A refusal names the first.
    pub methods: Vec<Label>,
    /// The share, from 0 to 1.
    pub cut: f64,
    /// Whether the thread still does that work, after it has let go. Otherwise the time is gone.
    pub moves: bool,
}

/// What some changes would bring the threads that count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// The factor by which they would get more done.
    pub speedup: f64,
    /// The ends of its likely range.
    pub low: f64,
    /// See `low`.
    pub high: f64,
    /// What would hold them back then.
    pub limit: Limit,
    /// For how long they were blocked on locks.
    pub blocked: Nanos,
    /// For how long they would be, while they get as much done.
    pub blocked_after: Nanos,
    /// The factor for each group of them.
    pub groups: Vec<(Label, f64)>,
}

impl Prediction {
    /// Whether nothing is gained because others, or the clock, decide how much there is to do.
    pub fn is_set_from_outside(&self) -> bool {
        self.speedup < NO_GAIN && matches!(self.limit, Limit::Feeder(_) | Limit::Clock)
    }

    /// Whether anything is gained.
    pub fn gains(&self) -> bool {
        self.speedup >= NO_GAIN
    }
}

/// Why there is no prediction.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// A recording was made without `events=steps`.
    NoSteps,
    /// Too many events are missing.
    Lossy,
    /// Too little happens in the time range.
    TooShort,
    /// No thread passes the filter.
    NoThreads,
    /// The unchanged program runs at this many times its recorded pace in a replay.
    Unfaithful(f64),
    /// The method has only so many holds.
    FewHolds(Label, u64),
    /// The method's holds are so short and many that the tracer distorts them.
    TooHot(Label),
    /// Many of the method's holds were seen only from a waiter on, so that those without one are missing.
    Unseen(Label),
}

/// A method with holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The method.
    pub method: Label,
    /// The name of the locks that it holds longest.
    pub lock: Label,
    /// For how long it held any.
    pub held: Nanos,
    /// The blocked time for which it is to blame.
    pub blame: Nanos,
}

/// Reads what predictions need. It takes next to nothing from a recording that lacks `events=steps`.
#[derive(Default)]
pub struct Modeller {
    log: Option<(Log, Window)>,
    recordings: Vec<Result<Program, Refusal>>,
    blame: HashMap<StackId, Nanos>,
}

impl Observer for Modeller {
    fn read(&mut self, item: &Item, events: &[Event], filter: &Filter, catalog: &Catalog) {
        if let Item::Start(info) = item {
            let sources = info.settings.split(',').find_map(|setting| setting.strip_prefix("events="));
            let has_steps = sources.is_some_and(|sources| sources.split('+').any(|source| source == "steps"));
            let mut log = Log::default();
            log.range.start = info.start;
            self.log = has_steps.then(|| (log, filter.window(info)));
            self.recordings.extend((!has_steps).then_some(Err(Refusal::NoSteps)));
        }
        let Some((log, window)) = &mut self.log else { return };
        let range = window.hull(catalog);
        log.range = range.start.max(log.range.start)..range.end;
        let first = if let Item::Event(event) = item { Some(event) } else { None };
        first.into_iter().chain(events).for_each(|event| log.add(event, catalog));
        if let Item::End(time) = item {
            log.close(*time, catalog);
            let is_whole = log.lossy.0 <= (log.range.end - log.range.start).0 / MOST_LOST;
            let program = is_whole.then(|| Program::new(std::mem::take(log), filter.threads.as_ref(), catalog));
            self.recordings.push(program.ok_or(Refusal::Lossy));
        }
    }

    fn blocked(&mut self, wait: &Blocked, _: &Catalog) {
        for share in wait.shares {
            if let Owner::Thread(_, stack) = share.owner {
                *self.blame.entry(stack).or_default() += share.time;
            }
        }
    }
}

impl Modeller {
    /// A recording in which too little happens is left out, if there are others.
    pub fn finish(self, catalog: &Catalog) -> Result<Model<'_>, Refusal> {
        let (mut recordings, mut excuse) = (Vec::new(), Refusal::TooShort);
        for recording in self.recordings {
            match recording.and_then(Baseline::new) {
                Ok(baseline) => recordings.push(baseline),
                Err(Refusal::TooShort) => {}
                Err(Refusal::NoThreads) => excuse = Refusal::NoThreads,
                Err(refusal) => return Err(refusal),
            }
        }
        if recordings.is_empty() { Err(excuse) } else { Ok(Model { recordings, blame: self.blame, catalog }) }
    }
}

/// Some recordings, ready to be replayed.
pub struct Model<'a> {
    recordings: Vec<Baseline>,
    blame: HashMap<StackId, Nanos>,
    catalog: &'a Catalog,
}

impl Model<'_> {
    /// The shares of a method's time that the points of a [curve](Self::curve) take out.
    pub const CUTS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

    /// The methods that are in the stack of any hold.
    pub fn methods(&self) -> Vec<Label> {
        let frames = self.holds().flat_map(|(&(_, stack), _)| frames::all(self.catalog, stack));
        let ids = Numbers::from_iter(frames.map(|frame| frame.method));
        Numbers::from_iter(ids.into_iter().map(|id| Label::method(id, self.catalog))).into_iter().collect()
    }

    /// The methods whose critical sections the holds are, by the sum of their time and their blame.
    pub fn places(&self) -> Vec<Place> {
        let (catalog, mut sections) = (self.catalog, Sections::new(self.catalog));
        self.holds().for_each(|(&(lock, stack), _)| sections.add_release(lock, stack));
        let mut holds = Vec::from_iter(self.holds());
        holds.sort_unstable_by_key(|&(&key, held)| (Reverse(held.time), key));
        let (mut methods, mut places, mut blame) = (Numbers::default(), Vec::new(), self.blame.clone());
        for (&(lock, stack), held) in holds {
            let Some(frame) = sections.section(lock, stack).first() else { continue };
            let method = Label::method(frame.method, catalog);
            let (number, is_new) = methods.insert_full(method.clone());
            if is_new {
                places.push(Place {
                    method,
                    lock: Label::lock_name(lock, catalog),
                    held: Nanos::ZERO,
                    blame: Nanos::ZERO,
                });
            }
            places[number].held += held.time;
            places[number].blame += blame.remove(&stack).unwrap_or_default();
        }
        places.sort_by_key(|place| Reverse(place.held + place.blame));
        places
    }

    /// What all of these changes together would bring.
    pub fn predict(&self, changes: &[Change]) -> Result<Prediction, Refusal> {
        changes.iter().try_for_each(|change| self.check(&change.methods))?;
        Ok(self.estimate(changes, false))
    }

    /// What each of the [`Self::CUTS`] of one method would bring.
    pub fn curve(&self, method: &Label) -> Result<[Prediction; 5], Refusal> {
        let methods = vec![method.clone()];
        self.check(&methods)?;
        Ok(Self::CUTS.map(|cut| self.estimate(&[Change { methods: methods.clone(), cut, moves: false }], true)))
    }

    fn holds(&self) -> impl Iterator<Item = (&(LockId, StackId), &Held)> {
        self.recordings.iter().flat_map(|recording| &recording.program.held)
    }

    fn has(&self, stack: StackId, methods: &[Label]) -> bool {
        let mut own = frames::all(self.catalog, stack).iter().filter_map(|frame| self.catalog.method(frame.method));
        own.any(|own| {
            methods
                .iter()
                .any(|it| matches!(it, Label::Method(class, name) if own.name == **name && own.class == **class))
        })
    }

    fn check(&self, methods: &[Label]) -> Result<(), Refusal> {
        let (mut count, mut unseen, mut time, mut blurred) = (0, 0, Nanos::ZERO, Nanos::ZERO);
        for (_, held) in self.holds().filter(|&(&(_, stack), _)| self.has(stack, methods)) {
            (count, unseen) = (count + held.count, unseen + held.begun_unseen);
            (time, blurred) = (time + held.time, blurred + held.blurred);
        }
        let method = methods.first().cloned().unwrap_or(Label::Unknown);
        match count {
            ..FEWEST_HOLDS => Err(Refusal::FewHolds(method, count)),
            _ if blurred.0 > time.0 / 4 => Err(Refusal::TooHot(method)),
            _ if unseen > count / 3 => Err(Refusal::Unseen(method)),
            _ => Ok(()),
        }
    }

    /// Work in several holds is cut once by each change that applies to any of them.
    fn effects(&self, program: &Program, changes: &[Change]) -> Vec<Effect> {
        let mut effects = vec![Effect::NONE; program.nests.len()];
        // What one change takes away, another does not move.
        let (moving, cutting) = changes.iter().partition::<Vec<_>, _>(|change| change.moves);
        for Change { methods, cut, moves } in cutting.into_iter().chain(moving) {
            let mut applies = vec![false];
            for (&(outer, stack), effect) in program.nests.iter().zip(&mut effects).skip(1) {
                let is_within = applies[outer as usize] || self.has(stack, methods);
                let part = if is_within { effect.kept * cut } else { 0.0 };
                *effect = Effect { kept: effect.kept - part, moved: effect.moved + if *moves { part } else { 0.0 } };
                applies.push(is_within);
            }
        }
        effects
    }

    /// Recordings weigh by how much was done in them. The limit and the groups are those of the heaviest.
    fn estimate(&self, changes: &[Change], quick: bool) -> Prediction {
        let predict = |it: &Baseline| it.predict(&self.effects(&it.program, changes), quick, self.catalog);
        let mut all = Vec::from_iter(self.recordings.iter().map(|it| (it.program.marks() as f64, predict(it))));
        all.sort_by(|one, other| other.0.total_cmp(&one.0));
        let weight = all.iter().map(|(weight, _)| weight).sum::<f64>();
        let mean = |of: fn(&Prediction) -> f64| all.iter().map(|(own, it)| own * of(it)).sum::<f64>() / weight;
        let sum = |of: fn(&Prediction) -> Nanos| all.iter().fold(Nanos::ZERO, |sum, (_, it)| sum + of(it));
        Prediction {
            speedup: mean(|it| it.speedup),
            low: mean(|it| it.low),
            high: mean(|it| it.high),
            blocked: sum(|it| it.blocked),
            blocked_after: sum(|it| it.blocked_after),
            ..all[0].1.clone()
        }
    }
}
