//! Who called a critical section: the way out of the JDK and the libraries, to the program's own code.

use evtrace_analysis::{Label, entry, frames};
use evtrace_format::{Catalog, Frame};

/// These only pass a call on.
const BETWEEN: [&str; 6] = ["scala", "kotlin", "clojure", "groovy", "org.slf4j", "org.codehaus"];

/// Some frames outside a critical section's, from the innermost on.
#[derive(Clone, Copy)]
pub struct Callers {
    /// The first outside the JDK.
    nearest: Option<Frame>,
    /// If the section's library works for another library, where that one was entered.
    entry: Option<Frame>,
    /// If the section is in a library, the program's code that called it; or else the next library's.
    client: Option<Frame>,
    is_in_jdk: bool,
}

impl Callers {
    pub fn of(section: &[Frame], catalog: &Catalog) -> Self {
        let is_outside = |frame: &Frame| !frames::is_in_jdk(catalog, *frame);
        let class = |frame: &Frame| catalog.method(frame.method).map_or("", |method| &method.class);
        let (origin, is_own) =
            (|frame: &Frame| entry::project(class(frame)), |frame: &Frame| entry::is_programs(class(frame), catalog));
        let mut outside = section.iter().copied().filter(is_outside);
        let library = outside.next().filter(|frame| !is_own(frame)).map(|frame| origin(&frame));
        let is_user = |frame: &Frame| {
            library.is_some_and(|it| it != origin(frame) || is_own(frame)) && !BETWEEN.contains(&origin(frame))
        };
        let users = outside.filter(is_user);
        let (next, own) = (users.clone().next(), users.clone().find(is_own));
        let entry = next.filter(|_| own.is_some() && own != next);
        Self {
            nearest: section.iter().skip(1).copied().find(is_outside),
            entry: entry.and_then(|next| users.take_while(|frame| origin(frame) == origin(&next)).last()),
            client: own.or(next),
            is_in_jdk: section.first().is_some_and(|frame| !is_outside(frame)),
        }
    }

    /// The nearest, the entry and the client, each unless it is the nearest again.
    pub fn labels(&self, catalog: &Catalog) -> [Option<Label>; 3] {
        let [entry, client] = [self.entry, self.client].map(|frame| frame.filter(|_| frame != self.nearest));
        [self.nearest, entry, client].map(|frame| frame.map(|frame| Label::line(frame, catalog)))
    }

    /// The code for which a section in the JDK or a library ran.
    pub fn client(&self, catalog: &Catalog) -> Option<Label> {
        self.client.or(self.nearest.filter(|_| self.is_in_jdk)).map(|frame| Label::line(frame, catalog))
    }
}
