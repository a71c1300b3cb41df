import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import sun.evtracing.EventTracing;

/** Makes a trace of many chunks, with short waits in each, and one that lasts through them all. */
public final class Flushing {
    private static final ReentrantLock TAKEN = new ReentrantLock();

    private Flushing() {}

    public static void main(String[] args) throws InterruptedException {
        Thread owner = new Thread(TAKEN::lock);
        owner.start();
        owner.join();
        Thread stuck = new Thread(TAKEN::lock);
        stuck.setDaemon(true);
        stuck.start();
        for (int chunk = 0; chunk < 10; chunk++) {
            for (int i = 0; i < 3000; i++) {
                TAKEN.tryLock(1, TimeUnit.NANOSECONDS);
            }
            EventTracing.flush();
        }
    }
}
