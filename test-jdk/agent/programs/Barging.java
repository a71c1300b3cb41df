/** One thread takes a monitor again and again, and now and then loses it to another that has been spinning for it. */
public final class Barging {
    public static final long HOLD_NANOS = 1_000_000;

    private static final Object MONITOR = new Object();
    private static volatile boolean done;

    private Barging() {}

    private static void hold(long nanos) {
        synchronized (MONITOR) {
            for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) {
                Thread.onSpinWait();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        new Thread(() -> {
            while (!done) {
                hold(10_000);
            }
        }, "barger").start();
        for (int i = 0; i < 300; i++) {
            Thread.sleep(2);
            hold(HOLD_NANOS);
        }
        done = true;
    }
}
