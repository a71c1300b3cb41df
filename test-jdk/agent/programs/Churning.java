import java.io.InputStream;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;

/** Runs classes for a moment and drops them, while another thread collects. */
public final class Churning extends ClassLoader {
    private static final int UNLOADED = 200;

    public static final class Left implements Runnable {
        @Override
        public void run() {
            spin();
        }
    }

    public static final class Right implements Runnable {
        @Override
        public void run() {
            spin();
        }
    }

    private static volatile long spins;

    private Churning() {
        super(Churning.class.getClassLoader());
    }

    public static void spin() {
        for (int i = 0; i < 200_000; i++) {
            spins++;
        }
    }

    private static Runnable copy(String name) throws Exception {
        try (InputStream file = Churning.class.getResourceAsStream("Churning$" + name + ".class")) {
            byte[] bytes = file.readAllBytes();
            return (Runnable) new Churning().defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    private static void left() throws Exception {
        copy("Left").run();
    }

    private static Reference<?> right() throws Exception {
        Runnable task = copy("Right");
        task.run();
        return new WeakReference<>(task.getClass());
    }

    public static void main(String[] args) throws Exception {
        Thread collector = new Thread(() -> {
            while (true) {
                System.gc();
                LockSupport.parkNanos(3_000_000);
            }
        });
        collector.setDaemon(true);
        collector.start();
        for (int i = 0; i < UNLOADED / 2; i++) {
            left();
            for (Reference<?> type = right(); !type.refersTo(null); ) {
                Thread.sleep(1);
            }
        }
    }
}
