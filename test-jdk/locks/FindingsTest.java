/*
 * @test
 * @summary The first finding names the critical section, past wrappers of any name, and sums the locks of a group
 * @library /lib
 * @build Check Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual FindingsTest
 */
// @runs-on agent,openj9

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

public class FindingsTest {
    private static final Lock GATE = new ReentrantLock();
    private static final Object STATE = new Object();
    private static final Object[] STRIPES = {new Object(), new Object(), new Object()};

    /** Nothing in its names says that it is a lock. */
    private record Ticket(Lock lock) implements AutoCloseable {
        static Ticket draw() {
            GATE.lock();
            return new Ticket(GATE);
        }

        void handIn() {
            lock.unlock();
        }

        @Override
        public void close() {
            handIn();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread.Builder builder = Thread.ofPlatform().daemon();
        for (Thread.Builder any : Threads.builders()) {
            Check.equal("FindingsTest.audit", first(() -> afterWaiting(any), "(lock)").get("culprit"));
        }
        Map<?, ?> wrapped = first(() -> Duel.run(builder, FindingsTest::rebuild, FindingsTest::rebuild), "rebuild");
        Check.equal("FindingsTest.rebuild", wrapped.get("culprit"));

        Map<?, ?> striped = first(() -> {
            for (int i = 0; i < STRIPES.length; i++) {
                int stripe = i;
                Duel.run(builder, () -> load(stripe), () -> load(stripe));
            }
        }, "These are 3 locks");
        Check.equal(List.of(3L, "FindingsTest.load"), List.of(striped.get("locks"), striped.get("culprit")));

        Semaphore jobs = new Semaphore(0);
        Semaphore limit = new Semaphore(1);
        Map<?, ?> limited = first(() -> {
            Threads.awaitBlocked(Threads.start("idler", jobs::acquire));
            Threads.sleep(200);
            Duel.run(builder, () -> download(limit), () -> download(limit));
        }, "download");
        Check.equal("FindingsTest.download", limited.get("culprit"));
    }

    /** The first finding on this class's threads, which must have these words. */
    private static Map<?, ?> first(Check.Action action, String words) throws Exception {
        String json = Trace.of(action).text("--findings", "--format", "json", "--thread", "waiter", "--thread", "idler");
        Map<?, ?> finding = (Map<?, ?>) ((List<?>) Json.parse(json).get("findings")).getFirst();
        Check.contains(finding.get("text").toString(), words);
        return finding;
    }

    /** The auditor waits for the lock itself, so the trace has both ends of its hold. */
    private static void afterWaiting(Thread.Builder builder) throws Exception {
        List<Thread> threads = new ArrayList<>();
        GATE.lock();
        threads.add(Threads.awaitBlocked(Threads.start(builder, "auditor", FindingsTest::audit)));
        threads.add(Threads.awaitBlocked(Threads.start(builder, "waiter", () -> Ticket.draw().close())));
        GATE.unlock();
        Threads.join(threads);
    }

    @SuppressWarnings("try")
    private static void audit() {
        try (Ticket ticket = Ticket.draw()) {
            Threads.sleep(300);
        }
    }

    private static void guarded(Check.Action action) throws Exception {
        synchronized (STATE) {
            action.run();
        }
    }

    private static void rebuild() throws Exception {
        guarded(() -> {
            Duel.hold();
            Threads.sleep(100);
        });
    }

    private static void load(int stripe) throws Exception {
        synchronized (STRIPES[stripe]) {
            Duel.hold();
        }
    }

    private static void download(Semaphore limit) throws Exception {
        limit.acquire();
        Duel.hold();
        limit.release();
    }
}
