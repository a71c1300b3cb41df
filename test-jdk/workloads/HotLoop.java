import sun.evtracing.EventTracing;

/** Spends a second in one counted loop. An argument is the settings of a recording that it starts itself. */
public final class HotLoop {
    private static volatile long sink;

    private HotLoop() {}

    public static void main(String[] args) {
        if (args.length > 0) {
            EventTracing.start(args[0]);
        }
        long[] values = new long[100_000];
        // Small parts first, so that the loop is compiled early.
        for (int i = 0; i < 20_000; i++) {
            sink = fold(values, 100);
        }
        for (int i = 0; i < 5000; i++) {
            sink = fold(values, values.length);
        }
    }

    private static long fold(long[] values, int count) {
        long sum = sink;
        for (int i = 0; i < count; i++) {
            sum = sum * 33 + (values[i] ^ sum >>> 5);
        }
        return sum;
    }
}
