//! A flush gives a Java consumer the waits and holds that are going on, as far as they have got. What it is given of
//! them later begins there, so that no time is told twice.

use evtrace_format::{Body, Event, Hold, Nanos, Wait, WaitPart};
use foldhash::HashSet;

/// The ids in an event can change while it lasts, but not whether it is a hold, or its start.
type Identity = (bool, Nanos);

/// The time of each of the last two flushes, the latest first, and what was going on then. Whatever an earlier one
/// found has either been found again, or has ended and been delivered.
#[derive(Default)]
pub(crate) struct Told([(Nanos, HashSet<Identity>); 2]);

/// Of a wait or a hold, that and its length.
fn lasting(Event { time, body }: &mut Event) -> Option<(Identity, &mut Nanos)> {
    let is_hold = matches!(body, Body::Hold(_));
    let (Body::Hold(Hold { duration, .. })
    | Body::Wait(Wait { duration, .. })
    | Body::WaitPart(WaitPart { duration, .. })) = body
    else {
        return None;
    };
    Some(((is_hold, *time - *duration), duration))
}

impl Told {
    /// Notes the waits and holds among the events that are unfinished at `time`, and gives what is new of each.
    pub fn tell(&mut self, time: Nanos, mut unfinished: Vec<Event>) -> Vec<Event> {
        unfinished.retain_mut(|event| lasting(event).is_some());
        let found = unfinished.iter_mut().filter_map(|event| Some(lasting(event)?.0)).collect();
        let parts = unfinished.into_iter().map(|event| self.rest_of(event)).collect();
        self.0.swap(0, 1);
        self.0[0] = (time, found);
        parts
    }

    /// An event without the part that has been told.
    pub fn rest_of(&self, mut event: Event) -> Event {
        let end = event.time;
        if let Some((identity, duration)) = lasting(&mut event)
            && let Some((time, _)) = self.0.iter().find(|(time, found)| *time <= end && found.contains(&identity))
        {
            *duration = end - *time;
        }
        event
    }
}
