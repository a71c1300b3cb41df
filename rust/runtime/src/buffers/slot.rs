//! Where a thread keeps its buffer between events, and whence the writer thread can take it.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering;

use crate::sync::AtomicPtr;

/// The slot's thread is using its contents.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Busy;

/// Holds at most one box. Neither the thread that uses it nor a thief ever waits for the other.
///
/// A safepoint cannot do this job: threads in native code run through it.
pub(crate) struct Slot<T> {
    /// Null, [`Self::BUSY`], or a box that the slot owns. Whoever swaps a box out owns it.
    contents: AtomicPtr<T>,
    _owns: PhantomData<Box<T>>,
}

// SAFETY: the slot never shares a `T`; it only moves a box from one thread to another.
unsafe impl<T: Send> Sync for Slot<T> {}

impl<T> Slot<T> {
    const BUSY: *mut T = ptr::without_provenance_mut(usize::MAX);

    pub fn new() -> Self {
        Self { contents: AtomicPtr::new(ptr::null_mut()), _owns: PhantomData }
    }

    /// Lends the contents to `work`, which may replace them. For the slot's own thread.
    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut Option<Box<T>>) -> R) -> R {
        let taken = self.contents.swap(Self::BUSY, Ordering::AcqRel);
        // SAFETY: any other value came from `Box::into_raw` below, and the swap gave it to us alone.
        let mut contents = (!taken.is_null() && taken != Self::BUSY).then(|| unsafe { Box::from_raw(taken) });
        let result = work(&mut contents);
        self.contents.store(contents.map_or(ptr::null_mut(), Box::into_raw), Ordering::Release);
        result
    }

    /// Takes the contents away. For any thread.
    pub fn steal(&self) -> Result<Option<Box<T>>, Busy> {
        let seen = self.contents.load(Ordering::Acquire);
        if seen.is_null() {
            return Ok(None);
        }
        if seen == Self::BUSY {
            return Err(Busy);
        }
        let taken = self.contents.compare_exchange(seen, ptr::null_mut(), Ordering::Acquire, Ordering::Relaxed);
        // SAFETY: the value came from `Box::into_raw` in `with`, and the exchange gave it to us alone.
        taken.map(|taken| Some(unsafe { Box::from_raw(taken) })).map_err(|_| Busy)
    }
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        drop(self.steal());
    }
}
