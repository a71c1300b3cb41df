import java.util.List;

/** One thread, "owner", keeps another, "waiter", blocked for at least {@link #HOLD_NANOS}. */
public final class Duel {
    public static final long HOLD_NANOS = 40 * Threads.MILLIS;

    private static volatile Check.Action challenge;

    private Duel() {}

    /** Runs both sides. The owner must call {@link #hold} while it has the lock. */
    public static void run(Thread.Builder builder, Check.Action owner, Check.Action waiter) throws Exception {
        Thread[] started = new Thread[1];
        challenge = () -> {
            started[0] = Threads.awaitBlocked(Threads.start(builder, "waiter", waiter));
            Threads.sleep(HOLD_NANOS / Threads.MILLIS);
        };
        Threads.start(builder, "owner", owner).join();
        Threads.join(List.of(started[0]));
    }

    /** In a duel, starts the waiter and keeps it blocked. Otherwise, as in a warm-up, it does nothing. */
    public static void hold() throws Exception {
        Check.Action action = challenge;
        if (action != null) {
            challenge = null;
            action.run();
        }
    }
}
