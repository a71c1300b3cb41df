package java.util.concurrent.locks;

import jdk.internal.vm.annotation.ForceInline;

/** The hooks in {@link LockSupport}. */
public final class EvtraceParks {
    private EvtraceParks() {}

    /** The current thread is about to park. */
    @ForceInline
    public static void parking() {
        if (EvtraceNatives.wantsParks()) {
            EvtraceNatives.parking(Thread.currentThread(), LockSupport.getBlocker(Thread.currentThread()));
        }
    }

    /** The current thread has returned from a park. */
    @ForceInline
    public static void unparked() {
        if (EvtraceNatives.wantsParks()) {
            EvtraceNatives.unparked(Thread.currentThread(), LockSupport.getBlocker(Thread.currentThread()));
        }
    }

    /** The current thread is about to unpark another. */
    @ForceInline
    public static void unparking(Object sleeper) {
        try {
            if (EvtraceNatives.wantsParks() && sleeper != null) {
                EvtraceNatives.unparking(Thread.currentThread(), (Thread) sleeper);
            }
        } catch (StackOverflowError untraced) {
            // The park will seem to have ended by itself.
        }
    }
}
