import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Threads that a test puts in a known order. An exception in any of them ends the JVM. */
public final class Threads {
    public static final long MILLIS = 1_000_000;

    static {
        // Before Java 24, a virtual thread keeps its carrier while it has or wants a monitor.
        if (Runtime.version().feature() < 24) {
            System.setProperty("jdk.virtualThreadScheduler.parallelism", "8");
        }
    }

    private Threads() {}

    public static Thread start(String name, Check.Action action) {
        return start(Thread.ofPlatform().daemon(), name, action);
    }

    public static Thread start(Thread.Builder builder, String name, Check.Action action) {
        return builder.name(name).start(() -> {
            try {
                action.run();
            } catch (Throwable thrown) {
                thrown.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
    }

    /** Both kinds of thread. */
    public static List<Thread.Builder> builders() {
        return List.of(Thread.ofPlatform().daemon(), Thread.ofVirtual());
    }

    /** Returns once the thread is blocked on a monitor, or parked on some blocker, and stays so for a moment. */
    public static Thread awaitBlocked(Thread thread) {
        for (int seen = 0; seen < 3; sleep(1)) {
            Thread.State state = thread.getState();
            boolean parked = state != Thread.State.RUNNABLE && LockSupport.getBlocker(thread) != null;
            seen = state == Thread.State.BLOCKED || parked ? seen + 1 : 0;
        }
        return thread;
    }

    public static Thread awaitWaiting(Thread thread) {
        Check.eventually(
                () -> thread.getState() == Thread.State.WAITING || thread.getState() == Thread.State.TIMED_WAITING);
        return thread;
    }

    public static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Spins for at least this long, and returns how long it was. */
    public static long burn(long nanos) {
        long start = System.nanoTime();
        long passed;
        while ((passed = System.nanoTime() - start) < nanos) {
            Thread.onSpinWait();
        }
        return passed;
    }

    public static void join(Iterable<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
