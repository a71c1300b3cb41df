//! Turns the arguments of JVMTI's events into the agent's types.

/// A value for a field of `Callbacks`, whose event has a JNI interface, references, and perhaps a size.
macro_rules! callback {
    (|$jni:ident $(, $reference:ident)* $(; $size:ident)?| $body:expr) => {{
        use jvmti_bindings::sys::{jni, jvmti};
        unsafe extern "system" fn callback(
            _: *mut jvmti::jvmtiEnv,
            $jni: *mut jni::JNIEnv
            $(, $reference: jni::jobject)*
            $(, $size: jni::jlong)?
        ) {
            // SAFETY: the JVM passes the thread's interface, and references that live until the callback returns.
            let ($jni, $($reference,)*) = unsafe {
                ($crate::jvm::Jni::from_raw($jni.cast()), $($crate::jvm::Ref::from_raw($reference.cast()),)*)
            };
            $body
        }
        Some(callback)
    }};
}
pub(crate) use callback;
