/*
 * @test
 * @summary The stream delivers resolved events, keeps its own activity out, and counts what a stall costs
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -Xcheck:jni -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual EventStreamTest
 */
// @runs-on agent,openj9 -Xcheck:jni

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import sun.evtracing.EventStream;
import sun.evtracing.EventTracing;
import sun.evtracing.TraceEvent;

public class EventStreamTest {
    private static final List<TraceEvent> EVENTS = new CopyOnWriteArrayList<>();

    public static void main(String[] args) throws Exception {
        Check.contains(Check.fails(IllegalStateException.class, () -> EventStream.open(EVENTS::add)), "consumer=java");
        stalledListener();
        EventTracing.start("consumer=java,events=all,stackdepth=2000");
        typedEvents();
        typedEvents();
        noFeedback();
        EventTracing.stop();
    }

    private static <T> Stream<T> seen(Class<T> type) {
        return EVENTS.stream().filter(type::isInstance).map(type::cast);
    }

    private static void typedEvents() throws Exception {
        EVENTS.clear();
        long start = System.nanoTime();
        try (EventStream stream = EventStream.open(EVENTS::add)) {
            Check.fails(IllegalStateException.class, () -> EventStream.open(EVENTS::add));
            Duel.run(Thread.ofVirtual(), () -> descend(0), () -> descend(600));
            // Events come by themselves, without a flush.
            Check.eventually(() -> seen(TraceEvent.LockWait.class).anyMatch(wait -> wait.lock().className().equals("java.lang.Class")));
            stream.flush();
        }
        TraceEvent.LockWait wait = seen(TraceEvent.LockWait.class).filter(event -> event.stack().frames().size() > 600).findAny().orElseThrow();
        Check.equal(List.of("waiter", true, "monitor", TraceEvent.Outcome.ACQUIRED),
                List.of(wait.thread().name(), wait.thread().virtual(), wait.lock().kind(), wait.outcome()));
        Check.equal("EventStreamTest.descend(" + Check.lineOf("entry") + ")", wait.stack().frames().getFirst().toString());
        Check.between(start + Duel.HOLD_NANOS, start + wait.duration().toNanos(), wait.endNanos(), wait.duration());

        TraceEvent.LockHold hold = seen(TraceEvent.LockHold.class).filter(event -> event.lock().equals(wait.lock())).findAny().orElseThrow();
        Check.equal("owner", hold.thread().name());
        Check.contains(hold.stack().frames().getFirst().toString(), Check.lineOf("exit"));
        // Joining a virtual thread waits on a latch.
        TraceEvent.WorkWait join = seen(TraceEvent.WorkWait.class).filter(event -> event.blocker().className().contains("Latch"))
                .max(Comparator.comparing(TraceEvent::duration)).orElseThrow();
        Check.equal(Thread.currentThread().threadId(), join.thread().id());
        Check.contains(join.wakerStack().toString(), "CountDownLatch.countDown");
    }

    private static void descend(int calls) throws Exception {
        if (calls > 0) {
            descend(calls - 1);
            return;
        }
        synchronized (EventStreamTest.class) { // entry
            Duel.hold();
        } // exit
    }

    /** The listener is blocked for each event that it gets. Were that recorded, it would never run out of events. */
    private static void noFeedback() throws Exception {
        EVENTS.clear();
        Lock taken = new ReentrantLock();
        taken.lock();
        try (EventStream stream = EventStream.open(event -> {
            EVENTS.add(event);
            Check.fails(IllegalStateException.class, () -> EventTracing.reclaimBuffers(true));
            timeOut(taken, 1_000_000);
        })) {
            Contender.duel();
            stream.flush();
            stream.flush();
        }
        Stream<TraceEvent.ThreadInfo> sampled = Stream.concat(seen(TraceEvent.MethodSample.class).map(TraceEvent.MethodSample::thread),
                seen(TraceEvent.Allocation.class).map(TraceEvent.Allocation::thread));
        Check.that(sampled.noneMatch(thread -> thread.name().equals("evtrace reader")), EVENTS);
        // The compilers, and the samples of other threads, may well name the lock's methods.
        EVENTS.removeIf(event -> event instanceof TraceEvent.Compilation || event instanceof TraceEvent.Moment
                || event instanceof TraceEvent.MethodSample);
        Check.that(seen(TraceEvent.LockWait.class).findAny().isPresent() && !EVENTS.toString().contains("ReentrantLock"), EVENTS);
    }

    private static void stalledListener() throws Exception {
        EventTracing.start("consumer=java,memory=256k");
        CountDownLatch resume = new CountDownLatch(1);
        AtomicLong delivered = new AtomicLong();
        AtomicLong lost = new AtomicLong();
        Lock taken = new ReentrantLock();
        taken.lock();
        try (EventStream stream = EventStream.open(event -> {
            Check.eventually(() -> resume.getCount() == 0);
            if (event instanceof TraceEvent.Loss loss) {
                lost.addAndGet(loss.count());
            } else {
                delivered.incrementAndGet();
            }
        })) {
            Threads.start("storm", () -> {
                for (int i = 0; i < 50_000; i++) {
                    timeOut(taken, 1);
                }
            }).join();
            taken.unlock();
            resume.countDown();
            stream.flush();
            stream.flush();
            EventTracing.stop();
        }
        Map<String, Double> statistics = EventTracing.statistics();
        Check.that(lost.get() > 0, statistics);
        Check.equal(statistics.get("events_dropped"), (double) lost.get());
        Check.equal(statistics.get("events_produced"), (double) (delivered.get() + lost.get()));
    }

    private static void timeOut(Lock lock, long nanos) {
        try {
            Check.that(!lock.tryLock(nanos, TimeUnit.NANOSECONDS), "it was free");
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
