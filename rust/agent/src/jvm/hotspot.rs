//! What JVMTI does not tell of HotSpot: its flags, and how far its collector has got.
//!
//! HotSpot exports tables of its own structures for debuggers (`vmStructs.cpp`). No offset or size is assumed here.

use std::ffi::{CStr, CString, c_char, c_void};

/// `JVMFlag::VALUE_ORIGIN_MASK`. These bits are zero for a flag that nobody has set.
const ORIGIN: u32 = 15;

/// A place in HotSpot's own data, which is never freed.
#[derive(Clone, Copy)]
struct Place(*mut u8);

// SAFETY: any thread may read there.
unsafe impl Send for Place {}
// SAFETY: as above.
unsafe impl Sync for Place {}

impl Place {
    fn at(self, offset: usize) -> Self {
        Self(self.0.wrapping_add(offset))
    }

    /// `T` must be the number or pointer that HotSpot has there.
    fn read<T>(self) -> T {
        // SAFETY: each place is from HotSpot's tables, and each caller names the type that those give.
        unsafe { self.0.cast::<T>().read_volatile() }
    }

    fn follow(self) -> Option<Self> {
        Some(Self(self.read())).filter(|place| !place.0.is_null())
    }

    /// `None` for a null pointer, which ends a table.
    fn is_text(self, text: &CStr) -> Option<bool> {
        // SAFETY: the names in HotSpot's tables are string literals.
        Some(unsafe { CStr::from_ptr(self.follow()?.0.cast::<c_char>()) } == text)
    }
}

/// The loaded `libjvm.so`.
#[derive(Clone, Copy)]
struct Library(*mut c_void);

impl Library {
    /// A program that embeds the JVM may have kept its symbols local, so they are not looked for globally.
    fn containing(code: *const c_void) -> Option<Self> {
        // SAFETY: `Dl_info` is plain data, `dladdr` only compares the address, and nothing is loaded.
        let handle = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(code, &mut info) != 0)
                .then(|| libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD))
        };
        handle.filter(|handle| !handle.is_null()).map(Self)
    }

    fn symbol(self, name: &str) -> Option<Place> {
        // SAFETY: the handle is open, and the name outlives the call.
        Some(Place(unsafe { libc::dlsym(self.0, CString::new(name).ok()?.as_ptr()) }.cast()))
            .filter(|it| !it.0.is_null())
    }

    /// A column of the row that has these names, in the table of `Struct`s or of `Type`s.
    fn cell(self, table: &str, names: &[(&str, &CStr)], column: &str) -> Option<Place> {
        let number = |name: &str| Some(self.symbol(&format!("gHotSpotVM{table}Entry{name}"))?.read::<usize>());
        let offset = |column: &str| number(&format!("{column}Offset"));
        let names: Vec<_> = names.iter().map(|&(column, name)| Some((offset(column)?, name))).collect::<Option<_>>()?;
        let (mut row, stride) = (self.symbol(&format!("gHotSpotVM{table}s"))?.follow()?, number("ArrayStride")?);
        while !names.iter().try_fold(true, |all, &(offset, name)| Some(all && row.at(offset).is_text(name)?))? {
            row = row.at(stride);
        }
        Some(row.at(offset(column)?))
    }

    fn offset(self, class: &CStr, field: &CStr) -> Option<usize> {
        self.cell("Struct", &[("TypeName", class), ("FieldName", field)], "Offset").map(Place::read)
    }

    fn static_field(self, class: &CStr, field: &CStr) -> Option<Place> {
        self.cell("Struct", &[("TypeName", class), ("FieldName", field)], "Address")?.follow()
    }
}

/// A `-XX:` flag.
#[derive(Clone, Copy)]
struct Flag {
    value: Place,
    attributes: Place,
}

impl Flag {
    fn is_default(self) -> bool {
        self.attributes.read::<u32>() & ORIGIN == 0
    }
}

pub(crate) struct HotSpot {
    /// The first `JVMFlag`, how many there are, and the size of each.
    flags: (Place, usize, usize),
    /// The offsets of a flag's name, of its value's address, and of its attributes.
    flag_fields: [usize; 3],
    /// The variable that points to the heap, and the offset of its count of collections.
    collections: (Place, usize),
    inspection_age: extern "C" fn() -> i64,
}

impl HotSpot {
    /// `None` if the JVM that has this `code` is another.
    pub(super) fn find(code: *const c_void) -> Option<Self> {
        let (library, flag) = (Library::containing(code)?, c"JVMFlag");
        let (first, count) = (library.static_field(flag, c"flags")?, library.static_field(flag, c"numFlags")?);
        let [name, value, attributes] = [c"_name", c"_addr", c"_flags"].map(|field| library.offset(flag, field));
        let heap = library.static_field(c"Universe", c"_collectedHeap")?;
        let inspection_age = library.symbol("JVM_MaxObjectInspectionAge")?.0;
        Some(Self {
            flags: (first.follow()?, count.read(), library.cell("Type", &[("TypeName", flag)], "Size")?.read()),
            flag_fields: [name?, value?, attributes?],
            collections: (heap, library.offset(c"CollectedHeap", c"_total_collections")?),
            // SAFETY: `jvm.h` gives it this type. It is a leaf, which any thread may call once there is a heap.
            inspection_age: unsafe { std::mem::transmute::<*mut u8, extern "C" fn() -> i64>(inspection_age) },
        })
    }

    fn flag(&self, wanted: &CStr) -> Option<Flag> {
        let ((first, count, size), [name, value, attributes]) = (self.flags, self.flag_fields);
        let flag =
            (0..count).map(|index| first.at(index * size)).find(|it| it.at(name).is_text(wanted) == Some(true))?;
        Some(Flag { value: flag.at(value).follow()?, attributes: flag.at(attributes) })
    }

    fn is_on(&self, name: &CStr) -> Option<bool> {
        self.flag(name).map(|flag| flag.value.read::<u8>() != 0)
    }

    /// Has C2 put a safepoint poll into each counted loop, as it does for G1, unless the user has chosen.
    ///
    /// # Safety
    /// No compiler may have started, since C2 does not expect these flags to change.
    pub unsafe fn add_polls_to_loops(&self) {
        if let (Some(polls), Some(turns)) = (self.flag(c"UseCountedLoopSafepoints"), self.flag(c"LoopStripMiningIter"))
            && polls.is_default()
            && turns.is_default()
            && polls.value.read::<u8>() == 0
        {
            // SAFETY: the first is a `bool`. The second is zero, and at least as wide as this, on a little-endian machine.
            unsafe {
                polls.value.0.write(1);
                turns.value.0.cast::<u32>().write(1000);
            }
        }
    }

    /// Only C2 leaves the polls out.
    pub fn polls_in_loops(&self) -> bool {
        let is_on = |name| self.is_on(name) == Some(true);
        let stops_early = self.flag(c"TieredStopAtLevel").is_some_and(|level| level.value.read::<i32>() < 4);
        let uses_c2 =
            is_on(c"UseCompiler") && !is_on(c"UseJVMCICompiler") && !(is_on(c"TieredCompilation") && stops_early);
        !uses_c2 || self.is_on(c"UseCountedLoopSafepoints") != Some(false)
    }

    /// How many collections have begun. Shenandoah does not count them.
    pub fn collections(&self) -> u32 {
        self.collections.0.follow().map_or(0, |heap| heap.at(self.collections.1).read())
    }

    /// The time since the end of the last collection that looked at the whole heap.
    pub fn whole_heap_millis(&self) -> u64 {
        self.collections.0.follow().map_or(0, |_| (self.inspection_age)().max(0) as u64)
    }
}
