/**
 * Three looping methods that take 70%, 20% and 10% of the time. Usage: {@code java Split [ROUNDS]}, where
 * a call of the smallest loops that often. It prints the shares by its own clock.
 */
public final class Split {
    private static volatile long sink;

    private Split() {}

    public static void main(String[] args) {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 10_000;
        double[] shares = run(rounds, 5000);
        System.out.printf("seventy %.3f%ntwenty %.3f%nten %.3f%n", shares[0], shares[1], shares[2]);
    }

    /** Returns the share of each method. */
    public static double[] run(int rounds, long millis) {
        long[] nanos = new long[3];
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end; ) {
            all(rounds, nanos);
        }
        double total = nanos[0] + nanos[1] + nanos[2];
        return new double[] {nanos[0] / total, nanos[1] / total, nanos[2] / total};
    }

    private static void all(int rounds, long[] nanos) {
        long first = System.nanoTime();
        sink = seventy(first, 7 * rounds);
        long second = System.nanoTime();
        sink = twenty(second, 2 * rounds);
        long third = System.nanoTime();
        sink = ten(third, rounds);
        nanos[2] += System.nanoTime() - third;
        nanos[1] += third - second;
        nanos[0] += second - first;
    }

    private static long seventy(long value, int rounds) {
        for (int i = 0; i < rounds; i++) {
            value = value * 31 ^ value >>> 7;
        }
        return value;
    }

    private static long twenty(long value, int rounds) {
        for (int i = 0; i < rounds; i++) {
            value = value * 31 ^ value >>> 7;
        }
        return value;
    }

    private static long ten(long value, int rounds) {
        for (int i = 0; i < rounds; i++) {
            value = value * 31 ^ value >>> 7;
        }
        return value;
    }
}
