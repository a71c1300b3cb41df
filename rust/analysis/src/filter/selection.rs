//! Applies a filter to single events.

use evtrace_format::{
    Body, Catalog, Cause, CompilerPhase, Event, Inlining, Item, LockId, StackId, ThreadId, Value, WaitBegin, WaitEnd,
    WaitId,
};
use foldhash::HashMap;

use super::{Filter, Matcher, Window};
use crate::compiler::MOST_UNFINISHED;

/// Picks the events that pass a filter. It must see every item, in order.
///
/// It is not for [`Blame`](crate::Blame), which needs all events, and takes the filter itself.
pub struct Selection {
    filter: Filter,
    matcher: Matcher,
    window: Window,
    /// The open waits, whose later events name no lock.
    waits: HashMap<WaitId, WaitBegin>,
    /// The phases and decisions of the compilations that have not ended.
    unfinished: HashMap<u32, Vec<Event>>,
}

impl Selection {
    /// One that has seen nothing yet.
    pub fn new(filter: &Filter) -> Self {
        let (window, waits, unfinished) = Default::default();
        Self { filter: filter.clone(), matcher: Matcher::new(filter), window, waits, unfinished }
    }

    /// Whether an item lies in the time range, and has a field that passes each of the tests.
    /// The start and end of a recording always pass, and a loss does so in the time range.
    pub fn admits(&mut self, item: &Item, catalog: &Catalog) -> bool {
        match item {
            Item::Start(info) => {
                self.window = self.filter.window(info);
                self.waits.clear();
                true
            }
            Item::Event(Event { time, body: Body::Loss(loss) }) => {
                let range = self.window.at(*time + loss.span, catalog);
                *time < range.end && *time + loss.span >= range.start
            }
            Item::Event(event) => {
                let body = self.described(event.body);
                self.window.at(event.time, catalog).contains(&event.time) && self.matches(&body, catalog)
            }
            Item::End(_) => true,
        }
    }

    /// Shows `visit` what the profiles need for this item. That is what [`Self::admits`] lets pass, and also every
    /// collection and loss. A compilation passes or not as a whole, so its parts are held back until it ends.
    pub fn select<E>(
        &mut self,
        item: &Item,
        catalog: &Catalog,
        mut visit: impl FnMut(&Item) -> Result<(), E>,
    ) -> Result<(), E> {
        if matches!(item, Item::End(_)) || self.unfinished.len() > MOST_UNFINISHED {
            let parts = std::mem::take(&mut self.unfinished).into_values().flatten().map(Item::Event);
            parts.filter(|part| self.admits(part, catalog)).try_for_each(|part| visit(&part))?;
        }
        let mut parts = Vec::new();
        if let Item::Event(event) = item {
            match event.body {
                Body::Collected(_) | Body::Survived(_) | Body::Loss(_) => return visit(item),
                Body::CompilerPhase(CompilerPhase { compilation, .. })
                | Body::Inlining(Inlining { compilation, .. }) => {
                    self.unfinished.entry(compilation).or_default().push(*event);
                    return Ok(());
                }
                Body::Compilation(end) => parts = self.unfinished.remove(&end.compilation).unwrap_or_default(),
                _ => {}
            }
        }
        if !self.admits(item, catalog) {
            return Ok(());
        }
        parts.into_iter().try_for_each(|part| visit(&Item::Event(part)))?;
        visit(item)
    }

    /// For a later event of a wait, all that is known of that wait.
    fn described(&mut self, body: Body) -> Body {
        let wait = match body {
            Body::WaitBegin(begin) => {
                self.waits.insert(begin.wait, begin);
                None
            }
            Body::Waiter(waiter) => self.waits.get_mut(&waiter.wait).map(|begin| {
                (begin.thread, begin.stack) = (waiter.thread, waiter.stack);
                *begin
            }),
            Body::WaitLength(sampled) => self.waits.get(&sampled.wait).copied(),
            Body::WaitEnd(WaitEnd { wait, .. }) => self.waits.remove(&wait),
            _ => None,
        };
        wait.map_or(body, Body::WaitBegin)
    }

    fn matches(&mut self, body: &Body, catalog: &Catalog) -> bool {
        let owner = match *body {
            Body::Hold(hold) => hold.thread,
            Body::Activity(activity) => activity.thread,
            Body::Wait(wait) => wait.waker,
            Body::GroupPart(part) => part.owner,
            _ => ThreadId::UNKNOWN,
        };
        // An event's own thread is the first that it names.
        let (matcher, mut thread, mut lock) = (&mut self.matcher, None, LockId::UNKNOWN);
        let mut has_frame = matcher.stack(StackId::UNKNOWN, catalog);
        body.for_each_value(|_, value| match value {
            Value::Thread(id) => thread = thread.or(Some(id)),
            Value::Lock(id) => lock = id,
            Value::Stack(id) => has_frame |= matcher.stack(id, catalog),
            Value::Method(id) => has_frame |= matcher.method(id, catalog),
            _ => {}
        });
        has_frame
            && matcher.thread(thread.unwrap_or(ThreadId::UNKNOWN), catalog)
            && matcher.owner(owner, catalog)
            && matcher.lock(lock, if let Body::Wait(wait) = body { wait.cause } else { Cause::Lock }, catalog)
    }
}
