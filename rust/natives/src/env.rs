//! The few calls of JNI that the natives need.
//!
//! A native may run with the stack or the heap nearly full. So every class and method is looked up beforehand, and a
//! call that fails does nothing more: the JVM's own `StackOverflowError` or `OutOfMemoryError` is then pending.

use std::ffi::CStr;
use std::sync::OnceLock;

use evtrace_runtime::consumer::Loan;

use crate::failure::{Exception, Failure};
use crate::sys::{JNIEnv, JNINativeMethod, jclass, jlong, jmethodID, jobject, jsize, jvalue};

/// Calls a function of JNI 1.4. The caller says why the arguments are sound.
macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.0).v1_4.$function)($env.0 $(, $argument)*)
    };
}

/// The calling thread's environment. Only the JVM makes one, as the first argument of a native method.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Env(*mut JNIEnv);

/// Null, or a reference that lives until the native method returns. Its class is as the method's signature says.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Local(jobject);

impl Default for Local {
    fn default() -> Self {
        Self(std::ptr::null_mut())
    }
}

impl Local {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The reference, unless it is null. `name` is what the exception then calls it.
    pub fn required(self, name: &str) -> Result<jobject, Failure> {
        if self.is_null() { Err(Failure::Throw(Exception::NullPointer, format!("{name} is null"))) } else { Ok(self.0) }
    }
}

/// Global references, and the ids of methods of classes that are never unloaded.
struct Known {
    exceptions: Vec<jclass>,
    buffer: (jclass, jmethodID),
    double: (jclass, jmethodID),
    put: jmethodID,
}

// SAFETY: global references and method ids are good on any thread.
unsafe impl Send for Known {}
// SAFETY: as above, and they never change.
unsafe impl Sync for Known {}

static KNOWN: OnceLock<Known> = OnceLock::new();

impl Env {
    /// Looks up all that the natives need, and binds them to `class`.
    ///
    /// # Safety
    /// `env` must be the calling thread's, `class` a live class, and each function fit its signature.
    pub unsafe fn register(env: *mut JNIEnv, class: jclass, methods: &[JNINativeMethod]) -> Result<(), Failure> {
        let env = Self(env);
        let known = env.look_up()?;
        KNOWN.get_or_init(|| known);
        // HotSpot looks up what this needs at the first call, and gives up for good if that fails.
        env.direct_buffer(b"warm" as &[u8])?;
        // SAFETY: the caller vouches for all.
        unsafe { jni!(env, RegisterNatives, class, methods.as_ptr(), methods.len() as jsize) };
        env.checked(())
    }

    fn look_up(self) -> Result<Known, Failure> {
        let class = |name: &CStr| {
            // SAFETY: no exception is pending, and the class is used only once it is known to be there.
            unsafe { self.made(jni!(self, NewGlobalRef, self.made(jni!(self, FindClass, name.as_ptr()))?)) }
        };
        let constructor = |name: &CStr, signature: &CStr| {
            let class = class(name)?;
            // SAFETY: the class is live.
            self.made(unsafe { jni!(self, GetMethodID, class, c"<init>".as_ptr(), signature.as_ptr()) })
                .map(|id| (class, id))
        };
        let (map, put) = (class(c"java/util/Map")?, c"(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
        Ok(Known {
            // SAFETY: the class is live.
            put: self.made(unsafe { jni!(self, GetMethodID, map, c"put".as_ptr(), put.as_ptr()) })?,
            exceptions: Exception::CLASSES.into_iter().map(class).collect::<Result<_, _>>()?,
            buffer: constructor(c"sun/evtracing/TraceBuffer", c"(JLjava/nio/ByteBuffer;JJ)V")?,
            double: constructor(c"java/lang/Double", c"(D)V")?,
        })
    }

    fn checked<T>(self, value: T) -> Result<T, Failure> {
        // SAFETY: the environment is this thread's.
        if unsafe { jni!(self, ExceptionCheck) } { Err(Failure::Pending) } else { Ok(value) }
    }

    /// Checks the result of a call that gives null when it fails.
    fn made<T>(self, pointer: *mut T) -> Result<*mut T, Failure> {
        let no_memory = || Failure::Throw(Exception::OutOfMemory, "the JVM has no room for a reference".into());
        Some(self.checked(pointer)?).filter(|pointer| !pointer.is_null()).ok_or_else(no_memory)
    }

    pub fn throw(self, exception: Exception, message: &str) {
        let Some(known) = KNOWN.get().filter(|_| self.checked(()).is_ok()) else { return };
        // Modified UTF-8 has each UTF-16 unit by itself, and no zero byte.
        let encode = |unit: u16| match unit {
            1..0x80 => vec![unit as u8],
            ..0x800 => vec![0xc0 | (unit >> 6) as u8, 0x80 | unit as u8 & 0x3f],
            _ => vec![0xe0 | (unit >> 12) as u8, 0x80 | (unit >> 6) as u8 & 0x3f, 0x80 | unit as u8 & 0x3f],
        };
        let message: Vec<u8> = message.encode_utf16().flat_map(encode).chain([0]).collect();
        // SAFETY: no exception is pending, the class is a `Throwable`, and the message ends in a zero.
        unsafe { jni!(self, ThrowNew, known.exceptions[exception as usize], message.as_ptr().cast()) };
    }

    pub fn text(self, string: Local) -> Result<String, Failure> {
        let string = string.required("the argument")?;
        // SAFETY: it is a string, and the vector has room for all of it.
        let units = unsafe {
            let mut units = vec![0; jni!(self, GetStringLength, string) as usize];
            jni!(self, GetStringRegion, string, 0, units.len() as jsize, units.as_mut_ptr());
            units
        };
        self.checked(String::from_utf16_lossy(&units))
    }

    pub fn longs(self, array: Local) -> Result<Vec<jlong>, Failure> {
        let array = array.required("the array")?;
        // SAFETY: it is a `long[]`, and the vector has room for all of it.
        let longs = unsafe {
            let mut longs = vec![0; jni!(self, GetArrayLength, array) as usize];
            jni!(self, GetLongArrayRegion, array, 0, longs.len() as jsize, longs.as_mut_ptr());
            longs
        };
        self.checked(longs)
    }

    pub fn new_string(self, text: &str) -> Result<Local, Failure> {
        let units: Vec<u16> = text.encode_utf16().collect();
        // SAFETY: the pointer and the length are those of the vector.
        self.made(unsafe { jni!(self, NewString, units.as_ptr(), units.len() as jsize) }).map(Local)
    }

    pub fn new_bytes(self, bytes: &[u8]) -> Result<Local, Failure> {
        // SAFETY: the array has the length of the slice.
        unsafe {
            let array = self.made(jni!(self, NewByteArray, bytes.len() as jsize))?;
            jni!(self, SetByteArrayRegion, array, 0, bytes.len() as jsize, bytes.as_ptr().cast());
            self.checked(Local(array))
        }
    }

    /// A `TraceBuffer`.
    pub fn new_buffer(self, loan: Loan) -> Result<Local, Failure> {
        let (bytes, long) = (jvalue { l: self.direct_buffer(loan.bytes)? }, |j: jlong| jvalue { j });
        let arguments = [long(loan.handle), bytes, long(loan.owner as jlong), long(loan.delivery as jlong)];
        let (class, constructor) = known().buffer;
        // SAFETY: the arguments are those of the constructor's signature.
        self.made(unsafe { jni!(self, NewObjectA, class, constructor, arguments.as_ptr()) }).map(Local)
    }

    fn direct_buffer(self, bytes: *const [u8]) -> Result<jobject, Failure> {
        // SAFETY: a buffer's memory is never freed, and `TraceBuffer` shows it to programs as read-only.
        self.made(unsafe { jni!(self, NewDirectByteBuffer, bytes.cast_mut().cast(), bytes.len() as jlong) })
    }

    /// Adds an entry to a `Map<String, Double>`.
    pub fn put(self, map: Local, name: &str, value: f64) -> Result<(), Failure> {
        let (map, name, (class, constructor)) = (map.required("the map")?, self.new_string(name)?.0, known().double);
        // SAFETY: the arguments are those of the two signatures, and the references are not used once they are deleted.
        unsafe {
            let value = self.made(jni!(self, NewObjectA, class, constructor, &jvalue { d: value }))?;
            let old = jni!(self, CallObjectMethodA, map, known().put, [name, value].map(|l| jvalue { l }).as_ptr());
            self.checked([name, value, old])?
                .into_iter()
                .filter(|it| !it.is_null())
                .for_each(|it| jni!(self, DeleteLocalRef, it));
        }
        Ok(())
    }
}

fn known() -> &'static Known {
    KNOWN.get().expect("the natives are bound only once all is looked up")
}
