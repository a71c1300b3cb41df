import java.util.ArrayList;
import java.util.List;

/** Has a waiter on each of many monitors at once, twice over, while collections move them. */
public final class Throng {
    public static final int MONITORS = 400;

    private static volatile int sink;

    private final List<Thread> waiters = new ArrayList<>();

    private static final class Cell {
        synchronized void holdByMethod(Runnable meanwhile) {
            meanwhile.run();
        }

        void holdByBlock(Runnable meanwhile) {
            synchronized (this) {
                meanwhile.run();
            }
        }
    }

    private Throng() {}

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 2; round++) {
            Throng throng = new Throng();
            Thread owner = new Thread(null, () -> throng.hold(MONITORS), "owner", 16 << 20);
            owner.start();
            owner.join();
            for (Thread waiter : throng.waiters) {
                waiter.join();
            }
        }
    }

    private void hold(int count) {
        if (count == 0) {
            crowd();
            return;
        }
        Cell cell = new Cell();
        waiters.add(new Thread(() -> cell.holdByBlock(() -> sink++), "waiter"));
        if (count % 2 == 0) {
            cell.holdByMethod(() -> hold(count - 1));
        } else {
            cell.holdByBlock(() -> hold(count - 1));
        }
    }

    private void crowd() {
        waiters.forEach(Thread::start);
        try {
            while (!waiters.stream().allMatch(waiter -> waiter.getState() == Thread.State.BLOCKED)) {
                Thread.sleep(10);
            }
            System.gc();
            // The JVM calls a thread blocked a moment before it tells the agent.
            Thread.sleep(500);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
