import java.io.IOException;
import java.util.function.Consumer;

/** What the programs that wait for an attach have in common. */
public final class Cue {
    private Cue() {}

    /** Says that the program is ready, and returns once its input has ended. */
    public static void await() throws IOException {
        System.out.println("ready");
        System.in.readAllBytes();
    }

    /** Makes a thread wait for the lock that {@code locked} holds while it runs a task. */
    public static void contend(Consumer<Runnable> locked) throws InterruptedException {
        Thread waiter = new Thread(() -> locked.accept(() -> {}));
        locked.accept(() -> {
            waiter.start();
            try {
                do {
                    waiter.join(20);
                } while (waiter.getState() == Thread.State.RUNNABLE);
                waiter.join(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        waiter.join();
    }
}
