//! The native methods. `EventTracing.java` documents each.

use std::time::Duration;

use evtrace_runtime::Nanos;
use evtrace_runtime::compiler::{Decision, MethodName};
use evtrace_runtime::consumer::{FLUSH_QUEUE, FREE_QUEUE};

use crate::env::{Env, Local};
use crate::failure::native;
use crate::sys::{JNINativeMethod, jboolean, jint, jlong};

/// Defines each method as a JNI function, and the table that registers them all.
macro_rules! methods {
    ($(
        $name:literal $signature:literal
        fn $function:ident($env:pat, $host:pat $(, $argument:ident: $type:ty)*) -> $result:ty $body:block
    )*) => {
        $(
            extern "system" fn $function(env: Env, _class: Local, $($argument: $type),*) -> $result {
                let $env = env;
                native(env, |$host| $body)
            }
        )*

        pub(crate) fn table() -> Vec<JNINativeMethod> {
            let text = |zero_ended: &'static str| zero_ended.as_ptr().cast_mut().cast();
            vec![$(JNINativeMethod {
                name: text(concat!($name, "\0")),
                signature: text(concat!($signature, "\0")),
                fnPtr: $function as *mut _,
            }),*]
        }
    };
}

methods! {
    "dequeueBuffer" "(JZ)Lsun/evtracing/TraceBuffer;"
    fn dequeue_buffer(env, host, queue: jlong, wait: jboolean) -> Local {
        let Some(loan) = host.manager().dequeue_buffer(queue, wait, host.current_thread_id())? else {
            return Ok(Local::default());
        };
        // If Java has no memory for the wrapper, the buffer goes back where it came from.
        env.new_buffer(loan).inspect_err(|_| _ = host.manager().put_buffer_back(queue, loan.handle))
    }

    "enqueueBuffer" "(JJ)V"
    fn enqueue_buffer(_, host, queue: jlong, buffer: jlong) -> () {
        Ok(host.manager().enqueue_buffer(queue, buffer, false)?)
    }

    "resetAndEnqueueBuffer" "(JJ)V"
    fn reset_and_enqueue_buffer(_, host, queue: jlong, buffer: jlong) -> () {
        Ok(host.manager().enqueue_buffer(queue, buffer, true)?)
    }

    "freeBuffer" "(J)V"
    fn free_buffer(_, host, buffer: jlong) -> () {
        Ok(host.manager().free_buffer(buffer)?)
    }

    "queueCount" "(J)J"
    fn queue_count(_, host, queue: jlong) -> jlong {
        Ok(host.manager().queue_count(queue)? as jlong)
    }

    "writeGroupEvent" "(JLjava/lang/Object;)V"
    fn write_group_event(_, host, sequence: jlong, lock: Local) -> () {
        let lock = lock.required("the lock")?;
        // SAFETY: the reference is an argument of this call, and not null.
        unsafe { host.write_group(sequence.max(0) as u64, lock) };
        Ok(())
    }

    "getConfiguration" "()Ljava/lang/String;"
    fn get_configuration(env, host) -> Local {
        let configuration = host.manager().configuration();
        Ok(if configuration.is_empty() { Local::default() } else { env.new_string(&configuration)? })
    }

    "countOperations" "(JJ)V"
    fn count_operations(_, host, thread: jlong, count: jlong) -> () {
        host.manager().add_operations(thread as u64, count as u64);
        Ok(())
    }

    "putNativeStatistics" "(Ljava/util/Map;)V"
    fn put_native_statistics(env, host, map: Local) -> () {
        host.manager().statistics().into_iter().try_for_each(|(name, value)| env.put(map, name, value as f64))
    }

    "resetNativeStatistics" "()V"
    fn reset_native_statistics(_, host) -> () {
        host.manager().reset_statistics();
        Ok(())
    }

    "resetNativeMetadata" "()V"
    fn reset_native_metadata(_, host) -> () {
        host.manager().reset_metadata();
        Ok(())
    }

    "reclaimBuffers" "(Z)V"
    fn reclaim_buffers(_, host, wait: jboolean) -> () {
        Ok(host.manager().reclaim_buffers(wait, host.current_thread_id())?)
    }

    "queueHandle" "(Z)J"
    fn queue_handle(_, _, flush: jboolean) -> jlong {
        Ok(if flush { FLUSH_QUEUE } else { FREE_QUEUE })
    }

    "currentParkSequence" "()J"
    fn current_park_sequence(_, host) -> jlong {
        Ok(host.manager().park_sequence(host.current_thread_id()) as jlong)
    }

    "setReader" "(JZ)V"
    fn set_reader(_, host, thread: jlong, reading: jboolean) -> () {
        host.manager().set_reader(thread as u64, reading);
        Ok(())
    }

    "finishReader" "(J)V"
    fn finish_reader(_, host, reader: jlong) -> () {
        host.manager().finish_reader(reader as u64);
        Ok(())
    }

    "isFinishing" "(J)Z"
    fn is_finishing(_, host, reader: jlong) -> jboolean {
        Ok(host.manager().is_finishing(reader as u64))
    }

    "lastDelivery" "()J"
    fn last_delivery(_, host) -> jlong {
        Ok(host.manager().last_delivery() as jlong)
    }

    "awaitBuffers" "(JJJ)Z"
    fn await_buffers(_, host, reader: jlong, newest: jlong, millis: jlong) -> jboolean {
        Ok(host.manager().await_buffers(reader as u64, newest as u64, Duration::from_millis(millis.max(0) as u64)))
    }

    "definitionsBefore" "(J)[B"
    fn definitions_before(env, host, buffer: jlong) -> Local {
        env.new_bytes(&host.manager().definitions_before(buffer)?)
    }

    "loseEvents" "(JI)V"
    fn lose_events(_, host, buffer: jlong, start: jint) -> () {
        Ok(host.manager().lose_events(buffer, start.max(0) as usize)?)
    }

    "isRecordingTo" "(Z)Z"
    fn is_recording_to(_, host, java: jboolean) -> jboolean {
        Ok(host.manager().is_recording() && host.manager().is_recording_to_java() == java)
    }

    "startRecording" "(Ljava/lang/String;)V"
    fn start_recording(env, host, settings: Local) -> () {
        host.manager().start(&env.text(settings)?)?;
        Ok(())
    }

    "dumpRecording" "(Ljava/lang/String;)V"
    fn dump_recording(env, host, file: Local) -> () {
        Ok(host.manager().dump(env.text(file)?.as_ref())?)
    }

    "stopRecording" "()V"
    fn stop_recording(_, host) -> () {
        host.manager().stop()?;
        Ok(())
    }

    "setAllocationInterval" "(J)V"
    fn set_allocation_interval(_, host, bytes: jlong) -> () {
        Ok(host.manager().set_allocation_interval(bytes as u64)?)
    }

    "chooseAllocatingThreads" "([J)V"
    fn choose_allocating_threads(env, host, threads: Local) -> () {
        let chosen = if threads.is_null() { None } else { Some(Vec::from_iter(env.longs(threads)?.into_iter().map(|id| id as u64))) };
        host.manager().choose_allocating_threads(chosen.as_deref());
        Ok(())
    }

    "writeCompilerPhase" "(ILjava/lang/String;IJ)V"
    fn write_compiler_phase(env, host, compilation: jint, name: Local, level: jint, start: jlong) -> () {
        let (name, level, start) = (env.text(name)?, level.max(0) as u32, Nanos(start.max(0) as u64));
        host.with_recorder(&mut |recorder| recorder.phase(compilation as u32, name.as_bytes(), level, start));
        Ok(())
    }

    "writeInlining" "(ILjava/lang/String;ILjava/lang/String;ZLjava/lang/String;)V"
    fn write_inlining(
        env, host, compilation: jint, caller: Local, bci: jint, callee: Local, inlined: jboolean,
        reason: Local
    ) -> () {
        let (caller, callee, reason) = (env.text(caller)?, env.text(callee)?, env.text(reason)?);
        let (caller, callee, bci) = (method_name(&caller), method_name(&callee), bci.max(0) as u32);
        let decision = Decision { caller, bci, line: 0, callee, inlined, reason: reason.as_bytes() };
        host.with_recorder(&mut |recorder| recorder.inlining(compilation as u32, decision));
        Ok(())
    }
}

/// Splits `pkg.Class.method`.
fn method_name(qualified: &str) -> MethodName<'_> {
    let (class, name) = qualified.rsplit_once('.').unwrap_or(("", qualified));
    MethodName { class: class.as_bytes(), name: name.as_bytes() }
}
