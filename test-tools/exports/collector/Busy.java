import java.util.concurrent.locks.ReentrantLock;

/** Has every kind of event for five seconds, with waits that cross the ends of files. */
public class Busy {
    static final Object ORDERS = new Object();
    static final ReentrantLock PRICES = new ReentrantLock(true);
    static volatile Object sink;

    static void work(long end) {
        try {
            while (System.nanoTime() < end) {
                synchronized (ORDERS) {
                    Thread.sleep(90);
                    ORDERS.wait(70);
                }
                PRICES.lock();
                for (long until = System.nanoTime() + 20_000_000; System.nanoTime() < until;) {
                    sink = new byte[1000];
                }
                Thread.sleep(130);
                PRICES.unlock();
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + 5_000_000_000L;
        for (int i = 0; i < 4; i++) {
            new Thread(() -> work(end)).start();
        }
    }
}
