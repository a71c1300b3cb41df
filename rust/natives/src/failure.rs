//! Turns whatever goes wrong in a native method into a Java exception.

use evtrace_runtime::consumer::BadHandle;
use evtrace_runtime::{BROKEN, ControlError};
use jni::strings::{JNIStr, JNIString};
use jni::{Env, EnvUnowned, Outcome, jni_str};

use crate::{HOST, Host};

const ILLEGAL_ARGUMENT: &JNIStr = jni_str!("java/lang/IllegalArgumentException");
const ILLEGAL_STATE: &JNIStr = jni_str!("java/lang/IllegalStateException");

/// The exception to throw, unless one is pending already.
pub(crate) struct Failure {
    class: &'static JNIStr,
    message: String,
}

impl Failure {
    pub fn null(parameter: &str) -> Self {
        Self { class: jni_str!("java/lang/NullPointerException"), message: format!("{parameter} is null") }
    }
}

impl From<BadHandle> for Failure {
    fn from(error: BadHandle) -> Self {
        Self { class: ILLEGAL_ARGUMENT, message: error.to_string() }
    }
}

impl From<ControlError> for Failure {
    fn from(error: ControlError) -> Self {
        let class = match error {
            ControlError::Config(_) => ILLEGAL_ARGUMENT,
            ControlError::File(..) => jni_str!("java/io/IOException"),
            _ => ILLEGAL_STATE,
        };
        Self { class, message: error.to_string() }
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self { class: ILLEGAL_STATE, message: error.to_string() }
    }
}

/// Runs the body of a native method. If it fails or panics, Java gets an exception.
pub(crate) fn native<'local, T: Default>(
    env: &mut EnvUnowned<'local>,
    body: impl FnOnce(&mut Env<'local>, &'static dyn Host) -> Result<T, Failure>,
) -> T {
    let outcome = env.with_env(|env| -> jni::errors::Result<T> {
        let result = HOST.get().and_then(|&host| host.manager().guard(|| body(env, host)));
        let broken = || Failure { class: ILLEGAL_STATE, message: BROKEN.into() };
        result.unwrap_or_else(|| Err(broken())).or_else(|failure| {
            if !env.exception_check() {
                env.throw_new(failure.class, JNIString::new(failure.message))?;
            }
            Ok(T::default())
        })
    });
    match outcome.into_outcome() {
        Outcome::Ok(value) => value,
        _ => T::default(),
    }
}
