//! The pools that a user names.

use std::fmt;

const FORM: &str = "write pkg.Class.take:give, with the pool's two methods, and join several with +";

/// A pool's class, and the names of its methods that take and that give back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedPool {
    /// As `pkg.Class`. A nested class may follow a dot or a `$`.
    pub class: String,
    /// The method that lends something out.
    pub take: String,
    /// The method that takes it back.
    pub give: String,
}

impl NamedPool {
    pub(super) fn parse_all(list: &str) -> Result<Vec<Self>, String> {
        list.split('+').filter(|one| !one.trim().is_empty()).map(Self::parse).collect()
    }

    /// Methods are also taken as Javadoc, a method reference or a call would have them.
    fn parse(text: &str) -> Result<Self, String> {
        let text: String = text.split_whitespace().collect();
        let text = text.replace("()", "").replace("::", ".").replace(['#', '/'], ".");
        let (take, give) = text.split_once(':').ok_or(FORM)?;
        let (class, take) = take.rsplit_once('.').ok_or(FORM)?;
        let give = give.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(give);
        let is_name = |name: &str| !name.is_empty() && !name.contains(|it| ".:;[]()<>*".contains(it));
        if !class.split('.').chain([take, give]).all(is_name) {
            return Err(FORM.into());
        }
        if take == give {
            return Err(format!("{take:?} cannot both take and give back"));
        }
        if ["java.", "jdk.", "sun."].iter().any(|package| class.starts_with(package)) {
            return Err(format!("{class} is the JDK's; name the class of your own that uses it as a pool"));
        }
        Ok(Self { class: class.into(), take: take.into(), give: give.into() })
    }

    /// Whether it names a class that the JVM calls so.
    pub fn is_of(&self, class: &[u8]) -> bool {
        let is_same = |(own, other): (u8, &u8)| own == *other || own == b'.' && matches!(other, b'/' | b'$');
        self.class.len() == class.len() && self.class.bytes().zip(class).all(is_same)
    }
}

impl fmt::Display for NamedPool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}:{}", self.class, self.take, self.give)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_spelling_names_the_same_pool() {
        let spellings = ["p.A.B.get:put", " p.A$B#get() : put() +", "p/A$B::get:put", "p.A.B.get:p.A.B.put"];
        for pools in spellings.map(|text| NamedPool::parse_all(text).unwrap()) {
            let [pool] = &pools[..] else { panic!("{pools:?}") };
            assert_eq!((&*pool.take, &*pool.give), ("get", "put"));
            assert!(pool.is_of(b"p/A$B") && !pool.is_of(b"p/A") && !pool.is_of(b"p/A$C"));
        }
    }

    #[test]
    fn what_names_no_pool_is_refused() {
        for text in ["p.A", "p.A.get", "get:put", "p.A.get:", "p..get:put", "p.A.get:put:drop", "p.A.get(int):put"] {
            assert_eq!(NamedPool::parse_all(text), Err(FORM.into()), "{text}");
        }
        assert!(NamedPool::parse_all("p.A.use:use").is_err_and(|why| why.contains("both")));
        assert!(NamedPool::parse_all("java.util.ArrayDeque.pop:push").is_err_and(|why| why.contains("JDK")));
    }
}
