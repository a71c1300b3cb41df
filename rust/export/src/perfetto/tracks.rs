//! The tracks of processes and threads, each made when it is first needed.

use std::io;
use std::ops::Range;

use evtrace_analysis::Label;
use evtrace_format::{Catalog, Nanos, ProcessId, ThreadId};
use evtrace_text::spell;
use foldhash::{HashMap, HashSet};

use super::lanes::Lanes;
use super::messages::{ProcessDescriptor, ThreadDescriptor, TrackDescriptor};
use super::packets::{Packets, TrackId, whole};

/// Made-up pids and tids count from here, which is beyond Linux's.
const FIRST_MADE_UP: i32 = 10_000_000;

/// A kind of slice, which has lanes of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Strip {
    /// The first lane is the thread's own track.
    Waits(ThreadId),
    Holds(ThreadId),
    Pauses,
    Losses,
    Clock,
}

#[derive(Default)]
pub struct Tracks {
    processes: HashMap<ProcessId, (TrackId, i32)>,
    /// By Java's id, since a thread can change its name.
    threads: HashMap<(ProcessId, Option<u64>), TrackId>,
    /// By the parent track and a title.
    strips: HashMap<(u64, &'static str), (Lanes, Vec<TrackId>)>,
    /// Perfetto takes pids and tids for those of one machine, where no two are equal.
    taken: HashSet<i32>,
}

impl Tracks {
    fn unique(&mut self, wanted: u64) -> i32 {
        let own = i32::try_from(wanted).ok().filter(|id| (1..FIRST_MADE_UP).contains(id) && !self.taken.contains(id));
        let id = own.unwrap_or(FIRST_MADE_UP + self.taken.len() as i32);
        self.taken.insert(id);
        id
    }

    /// The track and pid of the catalog's current process.
    pub fn process(&mut self, catalog: &Catalog, packets: &mut Packets) -> io::Result<(TrackId, i32)> {
        let id = catalog.current_process();
        if !self.processes.contains_key(&id) {
            let pid = self.unique(catalog.process(id).map_or(0, |process| process.pid.into()));
            let process = Some(ProcessDescriptor { pid, name: whole(&spell(&Label::Process(id), catalog)) });
            self.processes.insert(id, (packets.track(TrackDescriptor { process, ..Default::default() })?, pid));
        }
        Ok(self.processes[&id])
    }

    pub fn thread(&mut self, id: ThreadId, catalog: &Catalog, packets: &mut Packets) -> io::Result<TrackId> {
        let key = (catalog.current_process(), catalog.thread(id).map(|thread| thread.java_id));
        if let Some(&track) = self.threads.get(&key) {
            return Ok(track);
        }
        let (pid, tid) = (self.process(catalog, packets)?.1, self.unique(key.1.unwrap_or(0)));
        let thread = Some(ThreadDescriptor { pid, tid, name: name(id, catalog) });
        let track = packets.track(TrackDescriptor { thread, ..Default::default() })?;
        self.threads.insert(key, track);
        Ok(track)
    }

    /// A track of the strip that is free for all of `time`.
    pub fn lane(
        &mut self,
        strip: Strip,
        time: Range<Nanos>,
        catalog: &Catalog,
        packets: &mut Packets,
    ) -> io::Result<TrackId> {
        let (parent, title) = match strip {
            Strip::Waits(thread) => (self.thread(thread, catalog, packets)?, "waits"),
            Strip::Holds(thread) => (self.thread(thread, catalog, packets)?, "holds"),
            Strip::Pauses => (self.process(catalog, packets)?.0, "Safepoints"),
            Strip::Losses => (self.process(catalog, packets)?.0, "Dropped events"),
            Strip::Clock => (self.process(catalog, packets)?.0, "Clock"),
        };
        let (lanes, tracks) = self.strips.entry((parent.0, title)).or_default();
        let lane = lanes.place(time);
        if lane == tracks.len() {
            let mut child =
                |name: String| packets.track(TrackDescriptor { name, parent: parent.0, ..Default::default() });
            tracks.push(match strip {
                Strip::Waits(_) if lane == 0 => parent,
                // Perfetto shows a thread's children beside it, so they need its name.
                Strip::Waits(thread) | Strip::Holds(thread) => child(format!("{} {title}", name(thread, catalog)))?,
                Strip::Pauses | Strip::Losses | Strip::Clock => child(title.into())?,
            });
        }
        Ok(tracks[lane])
    }
}

fn name(thread: ThreadId, catalog: &Catalog) -> String {
    whole(&spell(&Label::thread(thread, catalog), catalog))
}
