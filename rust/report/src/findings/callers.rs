//! Who called a critical section: the way out of the JDK and the libraries, to the program's own code.

use evtrace_analysis::{Label, frames};
use evtrace_format::{Catalog, Frame};

/// These only pass a call on.
const BETWEEN: [&str; 6] = ["scala", "kotlin", "clojure", "groovy", "org.slf4j", "org.codehaus"];

/// Some frames outside a critical section's, from the innermost on.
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
        let origin = |frame: &Frame| catalog.method(frame.method).map_or("", |method| project(&method.class));
        let mut outside = section.iter().copied().filter(is_outside);
        let library = outside.next().map(|frame| origin(&frame)).filter(|library| !is_programs(library, catalog));
        let is_user =
            |frame: &Frame| library.is_some_and(|it| it != origin(frame)) && !BETWEEN.contains(&origin(frame));
        let users = outside.filter(is_user);
        let (next, own) = (users.clone().next(), users.clone().find(|frame| is_programs(origin(frame), catalog)));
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

/// Whether a project is that of the main class.
fn is_programs(name: &str, catalog: &Catalog) -> bool {
    name.is_empty() || catalog.process(catalog.current_process()).is_some_and(|it| project(&it.program) == name)
}

/// The start of a class's package that all of its project shares, as `org.h2` or `org.apache.kafka`.
fn project(class: &str) -> &str {
    let package = class.rsplit_once('.').map_or("", |(package, _)| package);
    let mut parts = package.split('.');
    let length = match (parts.next(), parts.next()) {
        (_, Some("apache" | "eclipse" | "github" | "google")) => 3,
        (Some(domain), _) if (2..=3).contains(&domain.len()) => 2,
        _ => 1,
    };
    package.match_indices('.').nth(length - 1).map_or(package, |(end, _)| &package[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_is_the_start_of_its_packages() {
        let classes =
            ["org.h2.mvstore.MVMap", "org.apache.kafka.common.Utils", "kafka.log.Log", "org.h2.Driver", "Shop"];
        assert_eq!(classes.map(project), ["org.h2", "org.apache.kafka", "kafka", "org.h2", ""]);
    }
}
