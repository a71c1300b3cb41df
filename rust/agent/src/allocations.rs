//! Samples of allocations, by whichever of two means this JVM has.
//!
//! `SampledObjectAlloc` is cheap. HotSpot draws its intervals at random, as the patched JDK does, and OpenJ9
//! keeps a fixed stride. OpenJ9 can also report every object, of which the agent then draws its own
//! samples. That is slow, but exact.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use evtrace_runtime::Recorder;
use evtrace_runtime::Source;
use evtrace_runtime::config::Config;

use crate::collections;
use crate::jvm::{Capabilities, Capability, Event, Jni, Jvmti, Ref, jvm, jvmti};
use crate::objects::Instance;
use crate::threads::Subject;
use crate::tracer::{self, record};

const SAMPLES: Capability = Capabilities::set_can_generate_sampled_object_alloc_events;
const LARGEST_INTERVAL: u64 = 1 << 30;

/// Before Java 25, HotSpot miscounts the bytes outside TLABs, and OpenJ9 passes over some objects that do not fit
/// in a TLH. Either costs up to a tenth of the estimates, and less at a shorter interval. So they are asked for
/// this many times the samples, and most are thrown away.
const OVERSAMPLING: u64 = 8;
const FIRST_FAIR_HOTSPOT: u16 = 25;

/// Whether OpenJ9 was told in time that the agent may want every object.
static EVERY_OBJECT_RESERVED: AtomicBool = AtomicBool::new(false);

/// The interval that the JVM has been given.
static INTERVAL: AtomicU64 = AtomicU64::new(0);

/// Counts the changes of the interval.
static GENERATION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The generation in which the thread drew its next sample, and the bytes that are left until then.
    static COUNTDOWN: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

/// OpenJ9 gives neither event to an agent that did not ask while it started.
pub(crate) fn reserve(config: &Config) {
    if jvm().is_openj9() {
        jvmti().add(SAMPLES);
        let reserved =
            jvmti().add(Capabilities::set_can_generate_vm_object_alloc_events) && switch_instrumentable(true).is_some();
        EVERY_OBJECT_RESERVED.store(reserved && switch_instrumentable(false).is_some(), Relaxed);
    } else if config.events.has(Source::Alloc) && jvmti().add(SAMPLES) {
        // A thread draws its first interval as it starts.
        jvmti().set_sampling_interval(own_interval(config.alloc_interval.min(LARGEST_INTERVAL)) as i32);
    }
}

fn switch_instrumentable(on: bool) -> Option<()> {
    extern "C" fn callback(_: Jvmti, jni: Jni, thread: Ref, object: Ref, _class: Ref, size: i64) {
        any(jni, thread, object, size);
    }
    let extensions = &jvm().extensions;
    // SAFETY: the event has the parameters of `VMObjectAlloc`.
    unsafe { extensions.listen(extensions.instrumentable_alloc?, on.then_some(callback as _)) }
}

/// The interval to give the JVM. OpenJ9's has no small factor, so that it keeps step with no loop.
fn own_interval(interval: u64) -> u64 {
    let is_rough = |&n: &u64| (2..1000).take_while(|factor| factor * factor <= n).all(|factor| n % factor != 0);
    match jvm().is_openj9() {
        true => (interval / OVERSAMPLING..).find(is_rough).unwrap_or(interval),
        false if jvmti().java_version() < FIRST_FAIR_HOTSPOT => interval / OVERSAMPLING,
        false => interval,
    }
}

/// Keeps a sample of the JVM's with the chance that makes it one of the recording's interval.
fn is_kept(recorder: &mut Recorder, size: u64) -> bool {
    let (own, wanted) = (INTERVAL.load(Relaxed), recorder.manager().allocation_interval());
    let chance = |bytes: u64, interval: u64| -(-(bytes as f64) / interval as f64).exp_m1();
    let own_chance = if jvm().is_openj9() { (size as f64 / own as f64).min(1.0) } else { chance(size, own) };
    own >= wanted || chance(recorder.bytes_until_sample(), wanted) * own_chance < chance(size, wanted)
}

pub(crate) fn start(interval: u64) -> Result<(), String> {
    if !collections::follow() {
        return Err("it does not tell of its collections; use the patched JDK".into());
    }
    stop();
    GENERATION.fetch_add(1, Relaxed);
    let every_object = EVERY_OBJECT_RESERVED.load(Relaxed);
    let fits = interval <= LARGEST_INTERVAL && !(interval == 0 && every_object);
    if fits && jvmti().add(SAMPLES) {
        let interval = own_interval(interval);
        INTERVAL.store(interval, Relaxed);
        jvmti().set_sampling_interval(interval as i32).and_then(|()| jvmti().switch(Event::SampledObjectAlloc, true))
    } else if every_object {
        jvmti().switch(Event::VmObjectAlloc, true).and_then(|()| switch_instrumentable(true))
    } else {
        None
    }
    .ok_or_else(|| match (fits, jvm().is_openj9()) {
        (false, _) => "JVMTI takes no such interval; give an alloc-interval of at most 1g".into(),
        (_, true) => "it must know as it starts; use -agentpath: with events=alloc or start=manual".into(),
        (_, false) => "another agent has SampledObjectAlloc; leave that one out, or use the patched JDK".into(),
    })
}

pub(crate) fn stop() {
    jvmti().switch(Event::SampledObjectAlloc, false);
    if EVERY_OBJECT_RESERVED.load(Relaxed) {
        jvmti().switch(Event::VmObjectAlloc, false);
        switch_instrumentable(false);
    }
}

/// The program has changed the interval.
pub(crate) fn follow(interval: u64) {
    if let Err(reason) = start(interval) {
        tracer::tell(&format!("warning: allocations are no longer sampled: {reason}"));
    }
}

/// The event `SampledObjectAlloc`.
pub(crate) fn sampled(jni: Jni, thread: Ref, object: Ref, size: i64) {
    let Some(thread) = thread.non_null().map(|thread| Subject::new(jni, thread)) else { return };
    let (object, size) = (Instance::new(jni, object), size as u64);
    record(thread.id, |recorder| {
        if is_kept(recorder, size) {
            recorder.sample_allocation(&thread, &object, size, false);
        }
    });
}

/// The events `VMObjectAlloc` and `InstrumentableObjectAlloc`, which together have each object once.
pub(crate) fn any(jni: Jni, thread: Ref, object: Ref, size: i64) {
    let ((drawn_in, left), generation, size) = (COUNTDOWN.get(), GENERATION.load(Relaxed), size as u64);
    if drawn_in == generation && size <= left {
        COUNTDOWN.set((generation, left - size));
        return;
    }
    let Some(thread) = thread.non_null().map(|thread| Subject::new(jni, thread)) else { return };
    record(thread.id, |recorder| {
        let mut left = if drawn_in == generation { left } else { recorder.bytes_until_sample() };
        if size > left {
            recorder.sample_allocation(&thread, &Instance::new(jni, object), size, false);
            left = size + recorder.bytes_until_sample();
        }
        COUNTDOWN.set((generation, left - size));
    });
}
