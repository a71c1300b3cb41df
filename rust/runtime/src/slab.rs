//! An array that grows in place, so that generated code can hold addresses into it.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

/// Items are numbered from one, never move and are never dropped. Unused room is never touched, so
/// it takes address space only.
pub(crate) struct Slab<T> {
    /// Items `1..=len` are initialised. The first cell is left empty, so that a number is an index.
    cells: Box<[MaybeUninit<UnsafeCell<T>>]>,
    len: AtomicU32,
    growing: Mutex<()>,
}

// SAFETY: a cell is written once, under `growing`, before `len` publishes it; after that it is only shared.
unsafe impl<T: Send + Sync> Sync for Slab<T> {}

impl<T> Slab<T> {
    pub fn new(capacity: usize) -> Self {
        let cells = Box::new_uninit_slice(capacity.min(i32::MAX as usize - 1) + 1);
        Self { cells, len: AtomicU32::new(0), growing: Mutex::new(()) }
    }

    /// Adds what `make` makes of the next number, if there is room.
    pub fn push(&self, make: impl FnOnce(u32) -> T) -> Option<u32> {
        let _growing = self.growing.lock();
        let number = self.len.load(Ordering::Relaxed) + 1;
        let cell = self.cells.get(number as usize)?;
        // SAFETY: the cell is past `len`, so nobody reads it, and `growing` keeps other writers out.
        unsafe { UnsafeCell::raw_get(cell.as_ptr()).write(make(number)) };
        self.len.store(number, Ordering::SeqCst);
        Some(number)
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<&T> {
        (number.wrapping_sub(1) < self.len()).then(|| {
            // SAFETY: `len` covers the cell, so it is initialised and will not be written again.
            unsafe { &*UnsafeCell::raw_get(self.cells[number as usize].as_ptr()) }
        })
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len.load(Ordering::SeqCst)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (1..=self.len()).filter_map(|number| Some((number, self.get(number)?)))
    }

    /// Item `n` is at this address plus `n` times its size.
    pub fn base_address(&self) -> usize {
        self.cells.as_ptr().expose_provenance()
    }
}
