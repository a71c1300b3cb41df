import java.util.ArrayList;
import java.util.List;
import sun.evtracing.EventTracing;

/** Records known allocations, once for each interval among its arguments, to {@code alloc-INTERVAL.evt}. */
public final class Allocator {
    /** Each site's payload, in arrays of 1 KiB and of 256 KiB, over the interval. */
    public static final int SAMPLES = 10_000;

    /** With interval 0, the arrays that are kept, and half of those that are dropped. */
    public static final int COUNT = 20_000;

    private static final List<Object> KEPT = new ArrayList<>(COUNT);

    private static volatile Object sink;

    private Allocator() {}

    public static void main(String[] args) {
        for (String interval : args) {
            EventTracing.start("events=alloc,alloc-interval=" + interval + ",file=alloc-" + interval + ".evt");
            // HotSpot gives a thread the new interval at its next sample.
            small(16_000);
            System.gc();
            if (interval.equals("0")) {
                drop();
                keep();
                System.gc();
                drop();
                System.gc();
            } else {
                for (long round = 0; round < (long) SAMPLES * Integer.parseInt(interval) >> 18; round++) {
                    manySmall();
                    oneHuge();
                }
            }
            EventTracing.stop();
        }
    }

    private static void small(int count) {
        for (int i = 0; i < count; i++) {
            sink = new byte[1024 - 16];
        }
    }

    private static void manySmall() {
        small(256);
    }

    private static void oneHuge() {
        sink = new byte[256 * 1024 - 16];
    }

    private static void keep() {
        for (int i = 0; i < COUNT; i++) {
            KEPT.add(new long[10]);
        }
    }

    private static void drop() {
        for (int i = 0; i < COUNT; i++) {
            sink = new long[10];
        }
        sink = null;
    }
}
