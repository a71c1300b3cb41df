/*
 * @test
 * @summary JNI monitors, native synchronized methods, and both ends of Object.wait
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm/native -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual
 *      --enable-native-access=ALL-UNNAMED MonitorKindsTest
 */
// @runs-on openj9

public class MonitorKindsTest {
    private static final Object LOCK = MonitorKindsTest.class;

    private static native void runLocked(Object lock, Check.Action action);

    private static synchronized native void runSynchronized(Check.Action action);

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Exception {
        System.loadLibrary("JniMonitor");
        for (Thread.Builder builder : Threads.builders()) {
            releaseByWait(builder);
            reentryAfterNotify(builder);
            if (!Tool.OPENJ9) {
                // OpenJ9 does this within its thread library, which has no hooks.
                reentryAfterTimeout(builder);
            }
            // A virtual thread in a native frame is pinned.
            Trace.of(() -> Duel.run(builder, () -> runLocked(LOCK, Duel::hold), () -> runSynchronized(() -> {})))
                    .by("thread,method,owner-method").checkDuel("waiter", "runSynchronized", "runLocked");
        }
        // The second time, the native method has its compiled wrapper.
        for (int calls : new int[] {0, 20_000}) {
            for (int i = 0; i < calls; i++) {
                runSynchronized(() -> {});
            }
            Trace.of(() -> Duel.run(Thread.ofPlatform(), () -> runSynchronized(Duel::hold), () -> runLocked(LOCK, () -> {})))
                    .by("method,owner-method").checkDuel("runLocked", "runSynchronized");
        }
    }

    private static void releaseByWait(Thread.Builder builder) throws Exception {
        Check.Action owner = () -> {
            synchronized (LOCK) {
                Duel.hold();
                LOCK.wait(); // releasing wait
            }
        };
        Trace.of(() -> Duel.run(builder, owner, () -> notifyAndHold(0)))
                .by("thread,owner,owner-line").checkDuel("waiter", "owner", Check.lineOf("releasing wait"));
    }

    /** The time before the notify is no blocking, and the time after it is. */
    private static void reentryAfterNotify(Thread.Builder builder) throws Exception {
        long[] sinceNotify = new long[1];
        Trace.Report report = Trace.of(() -> {
            Thread sleeper = Threads.awaitWaiting(Threads.start(builder, "sleeper", () -> await(0)));
            Threads.sleep(100);
            long start = System.nanoTime();
            notifyAndHold(40);
            sleeper.join();
            sinceNotify[0] = System.nanoTime() - start;
        }).by("thread,line,owner-line");
        report.checkDuel("sleeper", Check.lineOf("the wait"), Check.lineOf("notifier's exit"));
        Check.between(Duel.HOLD_NANOS, report.nanos("sleeper"), sinceNotify[0], report);
    }

    private static void reentryAfterTimeout(Thread.Builder builder) throws Exception {
        Trace.Report report = Trace.of(() -> {
            Thread sleeper = Threads.awaitWaiting(Threads.start(builder, "sleeper", () -> await(500)));
            synchronized (LOCK) {
                Threads.awaitBlocked(sleeper);
                Threads.sleep(60);
            }
            sleeper.join();
        }).by("thread,line,owner-method");
        report.checkDuel("sleeper", Check.lineOf("the wait"), "reentryAfterTimeout");
        Check.equal(1L, report.row("sleeper", "", "reentryAfterTimeout").count());
    }

    private static void await(long millis) throws InterruptedException {
        synchronized (LOCK) {
            LOCK.wait(millis); // the wait
        }
    }

    private static void notifyAndHold(long millis) {
        synchronized (LOCK) {
            LOCK.notify();
            Threads.sleep(millis);
        } // notifier's exit
    }
}
