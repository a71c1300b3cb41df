import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Contends for three locks until its input ends. One is taken in a method that never returns. */
public final class Server {
    private static final class Monitor {}

    private static final class Looping {}

    private static final Object MONITOR = new Monitor();
    private static final Object LOOPING = new Looping();
    private static final Lock LOCK = new ReentrantLock(true);

    private Server() {}

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < 2; i++) {
            repeat(Server::underMonitor);
            repeat(Server::underLock);
            repeat(Server::forEver);
        }
        System.out.println("ready");
        System.in.readAllBytes();
    }

    private static void repeat(Runnable task) {
        Thread thread = new Thread(() -> {
            while (true) {
                task.run();
                sleep(1);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private static void underMonitor() {
        synchronized (MONITOR) {
            sleep(30);
        }
    }

    private static void underLock() {
        LOCK.lock();
        sleep(30);
        LOCK.unlock();
    }

    private static void forEver() {
        while (true) {
            synchronized (LOOPING) {
                sleep(50);
            }
            sleep(5);
        }
    }

    private static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
