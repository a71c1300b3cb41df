import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/** For each kind of lock, an owner keeps the thread of that name blocked for 40 ms. It runs on Java 17. */
public final class Duels {
    private interface Action {
        void run() throws Exception;
    }

    private interface Side {
        void run(Action withLock) throws Exception;
    }

    private static final IllegalStateException THROWN = new IllegalStateException();

    private final Lock lock = new ReentrantLock();
    private final Condition condition = lock.newCondition();
    private final ReentrantReadWriteLock readWrite = new ReentrantReadWriteLock();
    private final StampedLock stamped = new StampedLock();
    private final Semaphore semaphore = new Semaphore(2);

    private Duels() {}

    /** The argument is how often each side is called beforehand, for the JIT. The exit status is 3. */
    public static void main(String[] args) throws Exception {
        Duels duels = new Duels();
        Side[] sides = {
            duels::block, duels::method, Duels::staticMethod, duels::throwingBlock, duels::throwingMethod, duels::nestedBlocks,
            duels::nestedMethods, duels::methodInBlock, duels::reentrant, duels::read, duels::stampedWrite, duels::permits
        };
        for (int i = 0, calls = args.length == 0 ? 0 : Integer.parseInt(args[0]); i < calls; i++) {
            for (Side side : sides) {
                side.run(() -> {});
            }
        }
        String[] names = {
            "block", "method", "staticMethod", "throwingBlock", "throwingMethod", "nestedBlocks",
            "nestedMethods", "methodInBlock", "reentrant", "read", "stampedWrite", "permits"
        };
        for (int i = 0; i < sides.length; i++) {
            duel(names[i], sides[i], names[i].equals("read") ? duels::write : sides[i]);
        }
        duels.reentry("notifying", duels::sleepOnMonitor, duels::notifying);
        duels.reentry("signalling", duels::sleepOnCondition, duels::signalling);
        System.out.println("done");
        System.exit(3);
    }

    private static Thread start(String name, Action action) throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                action.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }, name);
        thread.start();
        for (int seen = 0; seen < 5; Thread.sleep(1)) {
            seen = thread.getState() == Thread.State.RUNNABLE ? 0 : seen + 1;
        }
        return thread;
    }

    private static void duel(String name, Side owner, Side waiter) throws Exception {
        Thread[] blocked = new Thread[1];
        owner.run(() -> {
            blocked[0] = start(name, () -> waiter.run(() -> {}));
            Thread.sleep(40);
        });
        blocked[0].join();
        System.gc();
    }

    private void reentry(String name, Action sleep, Action wake) throws Exception {
        Thread sleeper = start(name, sleep);
        Thread.sleep(300);
        wake.run();
        sleeper.join();
    }

    private void block(Action action) throws Exception {
        synchronized (this) {
            action.run();
        }
    }

    private synchronized void method(Action action) throws Exception {
        action.run();
    }

    private static synchronized void staticMethod(Action action) throws Exception {
        action.run();
    }

    private void throwingBlock(Action action) throws Exception {
        try {
            synchronized (this) {
                action.run();
                throw THROWN;
            }
        } catch (IllegalStateException expected) {
            // It has left the block.
        }
    }

    private void throwingMethod(Action action) throws Exception {
        try {
            throwingMethodItself(action);
        } catch (IllegalStateException expected) {
            // It has left the method.
        }
    }

    private synchronized void throwingMethodItself(Action action) throws Exception {
        action.run();
        throw THROWN;
    }

    private void nestedBlocks(Action action) throws Exception {
        synchronized (this) {
            block(action);
            block(() -> {});
        }
    }

    private synchronized void nestedMethods(Action action) throws Exception {
        method(action);
        method(() -> {});
    }

    private void methodInBlock(Action action) throws Exception {
        synchronized (this) {
            method(() -> {});
            method(action);
        }
    }

    private void reentrant(Action action) throws Exception {
        lock.lock();
        action.run();
        lock.unlock();
    }

    private void read(Action action) throws Exception {
        readWrite.readLock().lock();
        action.run();
        readWrite.readLock().unlock();
    }

    private void write(Action action) throws Exception {
        readWrite.writeLock().lock();
        action.run();
        readWrite.writeLock().unlock();
    }

    private void stampedWrite(Action action) throws Exception {
        long stamp = stamped.writeLock();
        action.run();
        stamped.unlockWrite(stamp);
    }

    private void permits(Action action) throws Exception {
        semaphore.acquire(2);
        action.run();
        semaphore.release(2);
    }

    private synchronized void sleepOnMonitor() throws InterruptedException {
        wait();
    }

    private synchronized void notifying() throws InterruptedException {
        notify();
        Thread.sleep(45);
    }

    private void sleepOnCondition() throws InterruptedException {
        lock.lock();
        condition.await();
        lock.unlock();
    }

    private void signalling() throws InterruptedException {
        lock.lock();
        condition.signal();
        Thread.sleep(45);
        lock.unlock();
    }
}
