package sun.evtracing;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import sun.evtracing.Schema.WaitBegin;
import sun.evtracing.Schema.WaitEnd;
import sun.evtracing.Schema.WaitPart;
import sun.evtracing.Schema.Waiter;
import sun.evtracing.TraceEvent.LockInfo;
import sun.evtracing.TraceEvent.LockWait;
import sun.evtracing.TraceEvent.Outcome;
import sun.evtracing.TraceEvent.Stack;
import sun.evtracing.TraceEvent.ThreadInfo;

/** A file has the two ends of a wait for a lock, where a stream has the whole. This joins them. */
final class OpenWaits {
    private static final class Open {
        LockInfo lock;
        ThreadInfo thread;
        Stack stack;
        /** When it really began, which tells a restated wait from a new one with the same number. */
        long since;
        /** From when the listener has yet to be told of it. */
        long start;
        /** When it was last said to be open. */
        long confirmed;
    }

    private final Consumer<? super TraceEvent> listener;
    private final Map<Long, Open> waits = new LinkedHashMap<>();

    /** A loss that the events have not yet passed, or else zeros. */
    private long lossStart;

    private long lossEnd;

    OpenWaits(Consumer<? super TraceEvent> listener) {
        this.listener = listener;
    }

    /** Takes any event, in time order. */
    void take(Records in, long time) {
        passLoss(time);
        switch (in.tag) {
            case WaitBegin.TAG -> begin(in, time);
            case Waiter.TAG -> describe(waits.get(in.fields[Waiter.WAIT]), in.thread(Waiter.THREAD), in.stack(Waiter.STACK));
            case WaitEnd.TAG -> tell(waits.remove(in.fields[WaitEnd.WAIT]), time, in.outcome(WaitEnd.OUTCOME));
            case WaitPart.TAG -> {
                Open open = waits.get(in.fields[WaitPart.WAIT]);
                describe(open, in.thread(WaitPart.THREAD), in.stack(WaitPart.STACK));
                tell(open, time, Outcome.UNFINISHED);
            }
            case Schema.Loss.TAG -> lose(time, time + in.fields[Schema.Loss.SPAN]);
            default -> {}
        }
    }

    /** Events are missing from this time. */
    void lose(long start, long end) {
        passLoss(start);
        lossStart = lossEnd == 0 ? start : lossStart;
        lossEnd = Math.max(lossEnd, end);
    }

    /** The recording ends. */
    void finish(long time) {
        passLoss(Long.MAX_VALUE);
        waits.values().forEach(open -> tell(open, time, Outcome.UNFINISHED));
    }

    private void begin(Records in, long time) {
        long number = in.fields[WaitBegin.WAIT];
        long since = time - in.fields[WaitBegin.AGE];
        Open open = waits.get(number);
        if (open == null || open.since != since) {
            abandon(number);
            open = new Open();
            open.lock = in.lock(WaitBegin.LOCK);
            open.since = since;
            open.start = time;
            waits.put(number, open);
        }
        open.confirmed = time;
        if (open.stack == null || in.flag(WaitBegin.STACK)) {
            describe(open, in.thread(WaitBegin.THREAD), in.stack(WaitBegin.STACK));
        }
    }

    /** The waits that are open at the end of a loss are restated there. The others have ended. */
    private void passLoss(long time) {
        if (lossEnd != 0 && time > lossEnd) {
            List.copyOf(waits.keySet()).stream().filter(number -> waits.get(number).confirmed < lossEnd).forEach(this::abandon);
            lossStart = 0;
            lossEnd = 0;
        }
    }

    /** Ends a wait whose end was lost, when it was last known to be open. */
    private void abandon(long number) {
        Open open = waits.remove(number);
        if (open != null) {
            tell(open, Math.max(open.confirmed, lossStart), Outcome.UNFINISHED);
        }
    }

    private static void describe(Open open, ThreadInfo thread, Stack stack) {
        if (open != null) {
            open.thread = thread;
            open.stack = stack;
        }
    }

    private void tell(Open open, long time, Outcome outcome) {
        if (open != null) {
            long end = Math.max(time, open.start);
            listener.accept(new LockWait(end, Duration.ofNanos(end - open.start), open.lock, open.thread, open.stack, outcome));
            open.start = end;
        }
    }
}
