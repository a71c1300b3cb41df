package java.util.concurrent.locks;

/** Stops a thread again, whose {@code ThreadDeath} was raised in a hook and dropped. From Java 20 on, there is none. */
final class EvtraceStopper extends Thread {
    private final Thread target;

    EvtraceStopper(Thread target) {
        super(null, null, "evtrace stopper", 0, false);
        this.target = target;
        setDaemon(true);
    }

    @Override
    public void run() {
        try {
            while (isDropping()) {
                Thread.yield();
            }
            Thread.class.getMethod("stop").invoke(target);
        } catch (ReflectiveOperationException refused) {
            // A debugger has thrown it, on a JVM that stops no thread otherwise.
        }
    }

    /** Whether the target is still in the hook that starts this thread, whose errors are dropped for good. */
    private boolean isDropping() {
        for (StackTraceElement frame : target.getStackTrace()) {
            if (frame.getClassName().equals(EvtraceMonitors.class.getName()) && frame.getMethodName().equals("dropped")) {
                return true;
            }
        }
        return false;
    }
}
