//! Which locks make one finding: those of one name. A name of the JDK's, such as `java.lang.Object`, says nothing of
//! the program, so such locks are one group only as far as they are used at the same sites.

use std::cmp::Reverse;

use evtrace_analysis::{Aspect, Label, Numbering, Owner, frames};
use evtrace_format::{Catalog, Cause, Frame, LockId, MethodId, Nanos};
use evtrace_text::Name;
use foldhash::HashMap;

use super::group::Group;
use super::places::Places;
use super::survey::{Ends, Holds, Place, Waiting};

/// The groups, from the one with the most contention on.
pub fn groups<'a>(waits: &'a [Waiting], holds: &'a HashMap<Ends, Holds>, catalog: &'a Catalog) -> Vec<Group<'a>> {
    let mut holds_of = HashMap::<LockId, Vec<_>>::default();
    holds.iter().for_each(|hold| holds_of.entry(hold.0.lock).or_default().push(hold));
    let (mut names, mut families) = (Numbering::default(), Vec::<Vec<_>>::new());
    for waiting in waits {
        let Place { lock, cause, .. } = waiting.place;
        let kind =
            if cause == Cause::Lock { Owner::UNKNOWN.label(lock, Aspect::Kind, catalog) } else { Label::Cause(cause) };
        let (index, is_new) = names.insert_full((Label::lock_name(lock, catalog), kind));
        families.extend(is_new.then(Vec::new));
        families[index].push(waiting);
    }
    let with_holds = |waits: &[&Waiting]| {
        let locks = Numbering::from_iter(waits.iter().map(|waiting| waiting.place.lock));
        Vec::from_iter(locks.iter().filter_map(|lock| holds_of.get(lock)).flatten().copied())
    };
    let mut groups = Vec::new();
    for ((name, kind), waits) in names.into_iter().zip(families) {
        let (name, kind) = (Name::new(Aspect::LockName, name, catalog), Name::new(Aspect::Kind, kind, catalog));
        let is_general = frames::is_of_jdk(&name.text) && !name.text.ends_with(".class");
        let sited = if is_general {
            by_site(&waits, &Places::new(&waits, &with_holds(&waits), catalog), catalog)
        } else {
            vec![(None, waits)]
        };
        for (site, waits) in sited {
            let site = site.map(|method| Name::new(Aspect::Method, Label::method(method, catalog), catalog));
            groups.push(Group::new([name.clone(), kind.clone()], site, with_holds(&waits), waits, catalog));
        }
    }
    groups.sort_by_key(|group| (Reverse((group.contention(), group.time)), group.name.text.clone()));
    groups
}

/// All time on each lock.
pub fn by_lock(groups: &[Group], catalog: &Catalog) -> HashMap<Label, Nanos> {
    groups.iter().flat_map(Group::locks).map(|(lock, time)| (Label::lock(lock, catalog), time)).collect()
}

/// The program's method at or around a critical section. Classes are loaded from everywhere, and alike.
fn site(section: &[Frame], catalog: &Catalog) -> Option<MethodId> {
    let loads = |frame: &&Frame| catalog.method(frame.method).is_some_and(|it| it.name.starts_with("loadClass"));
    let own = || section.iter().find(|&&frame| !frames::is_in_jdk(catalog, frame));
    section.first().filter(loads).or_else(own).or(section.first()).map(|frame| frame.method)
}

/// Divides waits so that no lock and no site is in two parts. Each part has the site with the most time.
fn by_site<'a>(waits: &[&'a Waiting], places: &Places, catalog: &Catalog) -> Vec<(Option<MethodId>, Vec<&'a Waiting>)> {
    let (mut sets, mut sited) = (Sets::default(), Vec::new());
    for &waiting in waits {
        let lock = waiting.place.lock;
        let own = site(places.of_waiter(&waiting.place), catalog);
        // One without a serial number stands for any lock of its class.
        let is_one = catalog.lock(lock).is_some_and(|lock| lock.serial != 0);
        let member = if is_one { Member::Lock(lock) } else { Member::Site(own) };
        if is_one {
            let owners = waiting.parts.iter().filter_map(|(part, _)| site(places.of_owner(lock, part.owner), catalog));
            owners.chain(own).for_each(|site| sets.join(member, Member::Site(Some(site))));
        }
        sited.push((member, own, waiting));
    }
    let (mut roots, mut parts) = (Numbering::default(), Vec::<(HashMap<_, Nanos>, Vec<_>)>::new());
    for (member, site, waiting) in sited {
        let (index, is_new) = roots.insert_full(sets.root(member));
        parts.extend(is_new.then(Default::default));
        parts[index].1.push(waiting);
        site.into_iter().for_each(|site| *parts[index].0.entry(site).or_default() += waiting.time);
    }
    let main = |times: HashMap<MethodId, Nanos>| times.into_iter().max_by_key(|&(site, time)| (time, site));
    parts.into_iter().map(|(times, waits)| (main(times).map(|(site, _)| site), waits)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Lock(LockId),
    Site(Option<MethodId>),
}

/// Disjoint sets. Each member but the root of a set has one that is nearer to that root.
#[derive(Default)]
struct Sets(HashMap<Member, Member>);

impl Sets {
    fn root(&mut self, mut member: Member) -> Member {
        while let Some(&parent) = self.0.get(&member) {
            let Some(&grandparent) = self.0.get(&parent) else { return parent };
            self.0.insert(std::mem::replace(&mut member, grandparent), grandparent);
        }
        member
    }

    fn join(&mut self, one: Member, other: Member) {
        let (one, other) = (self.root(one), self.root(other));
        if one != other {
            self.0.insert(one, other);
        }
    }
}
