import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

/** Intervals of time that threads note for themselves, as the truth to compare a trace with. */
public final class Ledger {
    /** One thread's starts and ends, in turn. */
    public static final class Page {
        private long[] times = new long[1024];
        private int length;

        private Page() {}

        public void note(long start, long end) {
            if (length == times.length) {
                times = Arrays.copyOf(times, 2 * length);
            }
            times[length++] = start;
            times[length++] = end;
        }

        /** The clock is read last, since making room can take milliseconds. */
        public void noteSince(long start) {
            note(start, start);
            times[length - 1] = System.nanoTime();
        }
    }

    private final List<Page> pages = new CopyOnWriteArrayList<>();

    public Ledger() {}

    public Page page() {
        Page page = new Page();
        pages.add(page);
        return page;
    }

    public long total() {
        return Arrays.stream(times(1)).sum() - Arrays.stream(times(0)).sum();
    }

    /** The time that these intervals spend within those of the other, which may not overlap each other. */
    public long timeWithin(Ledger other) {
        long[] starts = other.times(0);
        long[] ends = other.times(1);
        long[] before = new long[starts.length + 1];
        for (int i = 0; i < starts.length; i++) {
            before[i + 1] = before[i] + ends[i] - starts[i];
        }
        long sum = 0;
        for (int side = 0; side < 2; side++) {
            for (long time : times(side)) {
                int found = Arrays.binarySearch(ends, time);
                int next = found >= 0 ? found + 1 : -found - 1;
                long covered = before[next] + (next < starts.length ? Math.max(0, time - starts[next]) : 0);
                sum += side == 0 ? -covered : covered;
            }
        }
        return sum;
    }

    /** All starts, or all ends, sorted. */
    private long[] times(int side) {
        return pages.stream()
                .flatMapToLong(page -> IntStream.range(0, page.length / 2).mapToLong(i -> page.times[2 * i + side]))
                .sorted()
                .toArray();
    }
}
