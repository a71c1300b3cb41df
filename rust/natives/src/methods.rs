//! The native methods. `EventTracing.java` documents each.

use std::ffi::c_void;

use evtrace_runtime::Nanos;
use evtrace_runtime::compiler::{Decision, MethodName};
use evtrace_runtime::consumer::{FLUSH_QUEUE, FREE_QUEUE, Loan};
use jni::objects::{JClass, JLongArray, JObject, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, JValue, NativeMethod, jni_sig, jni_str};

use crate::failure::{Failure, native};

/// Defines each method as a JNI function, and the table that registers them all.
macro_rules! methods {
    ($(
        $name:literal $signature:literal
        fn $function:ident<$local:lifetime>($env:pat, $host:pat $(, $argument:ident: $type:ty)*) -> $result:ty $body:block
    )*) => {
        $(
            extern "system" fn $function<$local>(
                mut env: EnvUnowned<$local>,
                _: JClass<$local>,
                $($argument: $type),*
            ) -> $result {
                native(&mut env, |$env, $host| $body)
            }
        )*

        pub(crate) fn table() -> Vec<NativeMethod<'static>> {
            let methods = [$((jni_str!($name), jni_str!($signature), $function as *mut c_void)),*];
            // SAFETY: each function is a static native method whose types match the signature above it.
            methods.map(|(name, signature, function)| unsafe { NativeMethod::from_raw_parts(name, signature, function) }).into()
        }
    };
}

methods! {
    "dequeueBuffer" "(JZ)Lsun/evtracing/TraceBuffer;"
    fn dequeue_buffer<'local>(env, host, queue: jlong, wait: jboolean) -> JObject<'local> {
        let Some(loan) = host.manager().dequeue_buffer(queue, wait, host.current_thread_id())? else {
            return Ok(JObject::null());
        };
        // If Java has no memory for the wrapper, the buffer goes back where it came from.
        wrap(env, loan).inspect_err(|_| _ = host.manager().enqueue_buffer(queue, loan.handle, false))
    }

    "enqueueBuffer" "(JJ)V"
    fn enqueue_buffer<'local>(_, host, queue: jlong, buffer: jlong) -> () {
        Ok(host.manager().enqueue_buffer(queue, buffer, false)?)
    }

    "resetAndEnqueueBuffer" "(JJ)V"
    fn reset_and_enqueue_buffer<'local>(_, host, queue: jlong, buffer: jlong) -> () {
        Ok(host.manager().enqueue_buffer(queue, buffer, true)?)
    }

    "freeBuffer" "(J)V"
    fn free_buffer<'local>(_, host, buffer: jlong) -> () {
        Ok(host.manager().free_buffer(buffer)?)
    }

    "queueCount" "(J)J"
    fn queue_count<'local>(_, host, queue: jlong) -> jlong {
        Ok(host.manager().queue_count(queue)? as jlong)
    }

    "writeGroupEvent" "(JLjava/lang/Object;)V"
    fn write_group_event<'local>(_, host, sequence: jlong, lock: JObject<'local>) -> () {
        if lock.is_null() {
            return Err(Failure::null("the lock"));
        }
        // SAFETY: the reference is an argument of this call, and not null.
        unsafe { host.write_group(sequence.max(0) as u64, lock.as_raw()) };
        Ok(())
    }

    "getConfiguration" "()Ljava/lang/String;"
    fn get_configuration<'local>(env, host) -> JString<'local> {
        let configuration = host.manager().configuration();
        Ok(if configuration.is_empty() { JString::null() } else { env.new_string(configuration)? })
    }

    "putNativeStatistics" "(Ljava/util/Map;)V"
    fn put_native_statistics<'local>(env, host, map: JObject<'local>) -> () {
        if map.is_null() {
            return Err(Failure::null("the map"));
        }
        let statistics = host.manager().statistics();
        // Not a frame for each: OpenJ9's checks forbid popping one while the map's exception is pending.
        env.ensure_local_capacity(8 * statistics.len())?;
        statistics.into_iter().try_for_each(|(name, value)| put(env, &map, name, value as f64))
    }

    "resetNativeStatistics" "()V"
    fn reset_native_statistics<'local>(_, host) -> () {
        host.manager().reset_statistics();
        Ok(())
    }

    "resetNativeMetadata" "()V"
    fn reset_native_metadata<'local>(_, host) -> () {
        host.manager().reset_metadata();
        Ok(())
    }

    "reclaimBuffers" "(Z)V"
    fn reclaim_buffers<'local>(_, host, wait: jboolean) -> () {
        Ok(host.manager().reclaim_buffers(wait, host.current_thread_id())?)
    }

    "queueHandle" "(Z)J"
    fn queue_handle<'local>(_, _, flush: jboolean) -> jlong {
        Ok(if flush { FLUSH_QUEUE } else { FREE_QUEUE })
    }

    "currentParkSequence" "()J"
    fn current_park_sequence<'local>(_, host) -> jlong {
        Ok(host.manager().park_sequence(host.current_thread_id()) as jlong)
    }

    "setReader" "(JZ)V"
    fn set_reader<'local>(_, host, thread: jlong, reading: jboolean) -> () {
        host.manager().set_reader(thread as u64, reading);
        Ok(())
    }

    "isRecordingTo" "(Z)Z"
    fn is_recording_to<'local>(_, host, java: jboolean) -> jboolean {
        Ok(host.manager().is_recording() && host.manager().is_recording_to_java() == java)
    }

    "startRecording" "(Ljava/lang/String;)V"
    fn start_recording<'local>(env, host, settings: JString<'local>) -> () {
        host.manager().start(&text(env, &settings)?)?;
        Ok(())
    }

    "dumpRecording" "(Ljava/lang/String;)V"
    fn dump_recording<'local>(env, host, file: JString<'local>) -> () {
        Ok(host.manager().dump(text(env, &file)?.as_ref())?)
    }

    "stopRecording" "()V"
    fn stop_recording<'local>(_, host) -> () {
        host.manager().stop()?;
        Ok(())
    }

    "setAllocationInterval" "(J)V"
    fn set_allocation_interval<'local>(_, host, bytes: jlong) -> () {
        Ok(host.manager().set_allocation_interval(bytes as u64)?)
    }

    "chooseAllocatingThreads" "([J)V"
    fn choose_allocating_threads<'local>(env, host, threads: JLongArray<'local>) -> () {
        let chosen = if threads.is_null() { None } else { Some(ids(env, &threads)?) };
        host.manager().choose_allocating_threads(chosen.as_deref());
        Ok(())
    }

    "writeCompilerPhase" "(ILjava/lang/String;IJ)V"
    fn write_compiler_phase<'local>(env, host, compilation: jint, name: JString<'local>, level: jint, start: jlong) -> () {
        let (name, level, start) = (text(env, &name)?, level.max(0) as u32, Nanos(start.max(0) as u64));
        host.with_recorder(&mut |recorder| recorder.phase(compilation as u32, name.as_bytes(), level, start));
        Ok(())
    }

    "writeInlining" "(ILjava/lang/String;ILjava/lang/String;ZLjava/lang/String;)V"
    fn write_inlining<'local>(
        env, host, compilation: jint, caller: JString<'local>, bci: jint, callee: JString<'local>, inlined: jboolean,
        reason: JString<'local>
    ) -> () {
        let (caller, callee, reason) = (text(env, &caller)?, text(env, &callee)?, text(env, &reason)?);
        let (caller, callee, bci) = (method_name(&caller), method_name(&callee), bci.max(0) as u32);
        let decision = Decision { caller, bci, callee, inlined, reason: reason.as_bytes() };
        host.with_recorder(&mut |recorder| recorder.inlining(compilation as u32, decision));
        Ok(())
    }
}

fn text(env: &Env, string: &JString) -> Result<String, Failure> {
    if string.is_null() { Err(Failure::null("the argument")) } else { Ok(string.try_to_string(env)?) }
}

fn ids(env: &Env, array: &JLongArray) -> Result<Vec<u64>, Failure> {
    let mut ids = vec![0; array.len(env)?];
    array.get_region(env, 0, &mut ids)?;
    Ok(ids.into_iter().map(|id| id as u64).collect())
}

/// Splits `pkg.Class.method`.
fn method_name(qualified: &str) -> MethodName<'_> {
    let (class, name) = qualified.rsplit_once('.').unwrap_or(("", qualified));
    MethodName { class: class.as_bytes(), name: name.as_bytes() }
}

fn wrap<'local>(env: &mut Env<'local>, loan: Loan) -> Result<JObject<'local>, Failure> {
    // SAFETY: a buffer's memory is never freed, and `TraceBuffer` shows it to programs as read-only.
    let bytes = unsafe { env.new_direct_byte_buffer(loan.bytes.cast_mut().cast(), loan.bytes.len())? };
    let arguments = [JValue::Long(loan.handle), JValue::Object(&bytes), JValue::Long(loan.owner as jlong)];
    Ok(env.new_object(jni_str!("sun/evtracing/TraceBuffer"), jni_sig!("(JLjava/nio/ByteBuffer;J)V"), &arguments)?)
}

fn put(env: &mut Env, map: &JObject, name: &str, value: f64) -> Result<(), Failure> {
    let name = env.new_string(name)?;
    let (class, signature) = (jni_str!("java/lang/Double"), jni_sig!("(D)Ljava/lang/Double;"));
    let value = env.call_static_method(class, jni_str!("valueOf"), signature, &[JValue::Double(value)])?.l()?;
    let signature = jni_sig!("(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    env.call_method(map, jni_str!("put"), signature, &[JValue::Object(&name), JValue::Object(&value)])?;
    Ok(())
}
