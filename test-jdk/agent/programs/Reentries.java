import java.util.concurrent.ThreadFactory;

/**
 * Each hold begins with no waiter. One comes, and the owner then enters the monitor again, or leaves an inner entry.
 * A waiter is named after the method whose hold it is. With an argument, the owners are virtual threads.
 */
public final class Reentries {
    public static final int ROUNDS = 10;

    /** The least time for which each round's waiter is blocked. */
    public static final int MILLIS = 6;

    private static final Object OTHER = new Object();

    private static volatile int sink;

    private Thread waiter;

    private Reentries() {}

    public static void main(String[] args) throws Exception {
        ThreadFactory owners = args.length == 0 ? Thread::new : virtualThreads();
        Reentries own = new Reentries();
        own.run(owners, "blocksInBlock", own, own::blocksInBlock);
        own.run(owners, "methodsInBlock", own, own::methodsInBlock);
        own.run(owners, "blocksInMethod", own, own::blocksInMethod);
        own.run(owners, "methodsInMethod", own, own::methodsInMethod);
        own.run(owners, "withinOneFrame", own, own::withinOneFrame);
        own.run(owners, "fromDeepInside", own, own::fromDeepInside);
        own.run(owners, "veryManyEntries", own, own::veryManyEntries);
        own.run(owners, "throwingInside", own, own::throwingInside);
        own.run(owners, "ofTheClass", Reentries.class, () -> ofTheClass(own));
        own.run(owners, "underAnother", own, () -> {
            synchronized (OTHER) {
                own.underAnother();
                nap(MILLIS);
            }
        });
    }

    private static ThreadFactory virtualThreads() throws Exception {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    private void run(ThreadFactory owners, String name, Object lock, Runnable hold) throws Exception {
        for (int i = 0; i < ROUNDS; i++) {
            waiter = new Thread(() -> {
                synchronized (lock) {
                    sink++;
                }
            }, name);
            Thread owner = owners.newThread(hold);
            owner.start();
            owner.join();
            waiter.join();
        }
    }

    private static void nap(int millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** The JVM calls a thread blocked a moment before it tells the agent. */
    private void letWaiterCome() {
        waiter.start();
        while (waiter.getState() != Thread.State.BLOCKED) {
            nap(1);
        }
        nap(MILLIS);
    }

    private void innerBlock() {
        synchronized (this) {
            nap(1);
        }
    }

    private synchronized void innerMethod() {
        nap(1);
    }

    private synchronized void innerQuick() {
        sink++;
    }

    private synchronized void innerFailing() {
        throw new IllegalStateException();
    }

    private synchronized void innerRecursive(int depth) {
        if (depth == 0) {
            letWaiterCome();
        } else {
            synchronized (this) {
                innerRecursive(depth - 1);
            }
        }
    }

    private static synchronized void innerStatic() {
        nap(1);
    }

    private void thrice(Runnable inner) {
        letWaiterCome();
        for (int i = 0; i < 3; i++) {
            inner.run();
            nap(1);
        }
    }

    private void blocksInBlock() {
        synchronized (this) {
            thrice(this::innerBlock);
        }
    }

    private void methodsInBlock() {
        synchronized (this) {
            thrice(this::innerMethod);
        }
    }

    private synchronized void blocksInMethod() {
        thrice(this::innerBlock);
    }

    private synchronized void methodsInMethod() {
        thrice(this::innerMethod);
    }

    private synchronized void withinOneFrame() {
        letWaiterCome();
        synchronized (this) {
            sink++;
        }
        nap(MILLIS);
    }

    private synchronized void fromDeepInside() {
        innerRecursive(20);
        innerMethod();
        nap(MILLIS);
    }

    private synchronized void veryManyEntries() {
        thrice(() -> {
            for (int i = 0; i < 10_000; i++) {
                innerQuick();
            }
        });
    }

    private synchronized void throwingInside() {
        thrice(() -> {
            try {
                innerFailing();
            } catch (IllegalStateException expected) {
                sink++;
            }
        });
    }

    private static synchronized void ofTheClass(Reentries own) {
        own.thrice(Reentries::innerStatic);
    }

    /** It only looks as if it might be nested. */
    private synchronized void underAnother() {
        letWaiterCome();
        nap(MILLIS);
    }
}
