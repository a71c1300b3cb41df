import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import sun.evtracing.EventTracing;

/**
 * A lock built directly on {@link LockSupport}. The JVM cannot tell its parks from waits for work,
 * so it says which of them make up an acquisition. Then it shows in reports like any other lock.
 */
public final class ParkingLock {
    private final AtomicBoolean taken = new AtomicBoolean();
    private final Queue<Thread> waiters = new ConcurrentLinkedQueue<>();

    public void lock() {
        if (taken.compareAndSet(false, true)) {
            return;
        }
        long firstPark = EventTracing.isEnabled() ? EventTracing.parkSequence() : 0;
        boolean interrupted = false;
        waiters.add(Thread.currentThread());
        while (waiters.peek() != Thread.currentThread() || !taken.compareAndSet(false, true)) {
            LockSupport.park(this);
            interrupted |= Thread.interrupted();
        }
        waiters.remove();
        if (EventTracing.isEnabled()) {
            EventTracing.writeGroupEvent(firstPark, this);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    public void unlock() {
        taken.set(false);
        LockSupport.unpark(waiters.peek());
    }
}
