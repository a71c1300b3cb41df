import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.logging.Logger;

/** Takes locks in classes that it loads before its cue, and in classes that it loads after. */
public final class Trained {
    private static final ReentrantLock LOCK = new ReentrantLock();

    private static final class Late {
        static synchronized String name() {
            return Logger.getLogger("late").getName();
        }
    }

    private static final class Unlinked {
        static synchronized String name() {
            return "unlinked";
        }
    }

    private Trained() {}

    private static synchronized void underMonitor(Runnable task) {
        task.run();
    }

    private static void underLock(Runnable task) {
        LOCK.lock();
        task.run();
        LOCK.unlock();
    }

    public static void main(String[] args) throws Exception {
        Unlinked.class.getName();
        Cue.await();
        Cue.contend(Trained::underMonitor);
        Cue.contend(Trained::underLock);
        new Semaphore(1).acquire();
        System.out.println(Late.name() + " " + Unlinked.name());
    }
}
