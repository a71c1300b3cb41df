import java.lang.reflect.InvocationTargetException;

/** Stops threads that spend most of their time in the hooks of a monitor, if the JVM still can. Each must end. */
public final class Stopped {
    private Stopped() {}

    private static void spin() {
        while (true) {
            synchronized (Stopped.class) {
                Thread.onSpinWait();
            }
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException, InterruptedException {
        for (int i = 0; i < 20; i++) {
            Thread thread = new Thread(Stopped::spin);
            thread.setDaemon(true);
            thread.start();
            Thread.sleep(5);
            try {
                Thread.class.getMethod("stop").invoke(thread);
            } catch (InvocationTargetException | NoSuchMethodException unsupported) {
                return;
            }
            thread.join(30_000);
            if (thread.isAlive()) {
                throw new AssertionError("the thread runs on");
            }
        }
    }
}
