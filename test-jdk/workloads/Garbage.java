import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** Keeps some objects through a collection of the whole heap, and then makes garbage: young, or with an argument old too. */
public final class Garbage {
    /** How many arrays of 1 KiB each site allocates at a time. */
    public static final int COUNT = 16 << 10;

    private static final Object[] KEPT = new Object[COUNT];

    private static volatile Object sink;

    private Garbage() {}

    public static void main(String[] args) {
        // Before Java 25, HotSpot shows an agent nothing of the buffer that a thread had when sampling began.
        System.gc();
        keep();
        System.gc();
        if (args.length > 0) {
            sink = promote();
            sink = null;
            collectYoung();
        }
        churn();
    }

    private static void keep() {
        for (int i = 0; i < COUNT; i++) {
            KEPT[i] = new byte[1024 - 16];
        }
    }

    /** With a tenuring threshold of one, these are old when it returns. */
    private static Object[] promote() {
        Object[] held = new Object[COUNT];
        for (int i = 0; i < COUNT; i++) {
            held[i] = new byte[1024 - 16];
        }
        collectYoung();
        return held;
    }

    private static void churn() {
        for (int i = 0; i < COUNT; i++) {
            sink = new byte[1024 - 16];
        }
    }

    private static void collectYoung() {
        for (long enough = collections() + 3; collections() < enough; ) {
            churn();
        }
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }
}
