//! Turns whatever goes wrong in a native method into a Java exception.

use std::ffi::CStr;

use evtrace_runtime::consumer::BadHandle;
use evtrace_runtime::{BROKEN, ControlError};

use crate::env::Env;
use crate::{HOST, Host};

#[derive(Clone, Copy)]
pub(crate) enum Exception {
    IllegalArgument,
    IllegalState,
    Io,
    NullPointer,
    OutOfMemory,
}

impl Exception {
    /// In the order above.
    pub const CLASSES: [&CStr; 5] = [
        c"java/lang/IllegalArgumentException",
        c"java/lang/IllegalStateException",
        c"java/io/IOException",
        c"java/lang/NullPointerException",
        c"java/lang/OutOfMemoryError",
    ];
}

pub(crate) enum Failure {
    /// The JVM has an exception ready.
    Pending,
    Throw(Exception, String),
}

impl From<BadHandle> for Failure {
    fn from(error: BadHandle) -> Self {
        Self::Throw(Exception::IllegalArgument, error.to_string())
    }
}

impl From<ControlError> for Failure {
    fn from(error: ControlError) -> Self {
        let exception = match error {
            ControlError::Config(_) => Exception::IllegalArgument,
            ControlError::File(..) => Exception::Io,
            _ => Exception::IllegalState,
        };
        Self::Throw(exception, error.to_string())
    }
}

/// Runs the body of a native method. If it fails or panics, Java gets an exception.
pub(crate) fn native<T: Default>(env: Env, body: impl FnOnce(&'static dyn Host) -> Result<T, Failure>) -> T {
    let result = HOST.get().and_then(|&host| host.manager().guard(|| body(host)));
    result.unwrap_or_else(|| Err(Failure::Throw(Exception::IllegalState, BROKEN.into()))).unwrap_or_else(|failure| {
        if let Failure::Throw(exception, message) = failure {
            env.throw(exception, &message);
        }
        T::default()
    })
}
