//! What is known of classes and members by their names alone.

use super::program::Member;

const LOCKS: &[u8] = b"java/util/concurrent/locks/";

/// Whether a class is one of the JDK's locks, a part of one, or an interface of theirs.
pub(super) fn is_jdk_lock(class: &[u8]) -> bool {
    class.starts_with(LOCKS) || class.starts_with(b"java/util/concurrent/Semaphore")
}

/// Whether it is one of those in which threads block.
pub(super) fn has_queue(class: &[u8]) -> bool {
    class.starts_with(LOCKS) && (class.ends_with(b"Synchronizer") || class.ends_with(b"/StampedLock"))
        || is_jdk_condition(class)
}

pub(super) fn is_jdk_condition(class: &[u8]) -> bool {
    class.starts_with(LOCKS) && (class.ends_with(b"$ConditionObject") || class.ends_with(b"/Condition"))
}

/// Whether a class's instances are locks. The second is Guava's, which libraries copy into packages of their own.
pub(super) fn is_lock(class: &[u8]) -> bool {
    is_jdk_lock(class) || class.ends_with(b"/util/concurrent/Monitor")
}

/// Whether a class is named as a lock would be.
pub(super) fn is_called_lock(class: &[u8]) -> bool {
    [&b"Lock"[..], b"Mutex", b"Semaphore"].iter().any(|end| class.ends_with(end))
}

pub(super) fn is_release(method: &Member) -> bool {
    method.descriptor.starts_with(b"(") && (method.name.starts_with(b"unlock") || method.name == b"release")
}

/// Whether a lock's method gives another face of the same lock.
pub(super) fn is_view(method: &Member) -> bool {
    method.descriptor.starts_with(b"()")
        && matches!(
            &method.name[..],
            b"readLock" | b"writeLock" | b"asReadLock" | b"asWriteLock" | b"asReadWriteLock" | b"newCondition"
        )
}

/// Whether a field's type lets it hold a view.
pub(super) fn may_hold_view(field: &Member) -> bool {
    [&b"/Lock;"[..], b"$ReadLock;", b"$WriteLock;", b"/ReadWriteLock;"]
        .iter()
        .any(|end| field.descriptor.ends_with(end))
}

/// Whether a class is of a language's own library. Its getters lead into collections, whose fields name no lock.
pub(super) fn is_standard(class: &[u8]) -> bool {
    [&b"java/"[..], b"jdk/", b"kotlin/", b"scala/"].iter().any(|start| class.starts_with(start))
}

/// Whether a compiler has made a field up to hold a variable, without marking it as synthetic.
pub(super) fn holds_variable(class: &[u8], field: &[u8]) -> bool {
    class.starts_with(b"kotlin/jvm/internal/")
        || class.starts_with(b"scala/runtime/")
        || class.windows(8).any(|part| part == b"$$Lambda")
        || matches!(field, [b'L', b'$', b'0'..=b'9', ..])
}

/// A field as the source has it. Scala puts `pkg$Class$$` before a private one that another class uses.
pub(super) fn unmangled(field: &[u8]) -> &[u8] {
    let last = field.windows(3).rposition(|part| matches!(part, [b'$', b'$', letter] if letter.is_ascii_alphabetic()));
    last.filter(|&at| at > 0).map_or(field, |at| &field[at + 2..])
}
