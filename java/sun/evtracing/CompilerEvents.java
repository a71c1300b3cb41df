package sun.evtracing;

/**
 * Lets a compiler that is written in Java report its work. Unless a recording with
 * {@code events=compiler} is under way, nothing is recorded.
 *
 * <pre>{@code
 * long start = CompilerEvents.now();
 * schedule(graph);
 * CompilerEvents.phase(start, "schedule", compileId, 0);
 * }</pre>
 */
public final class CompilerEvents {
    private CompilerEvents() {}

    /** {@return the time on the trace's clock, in nanoseconds} */
    public static long now() {
        return System.nanoTime();
    }

    /**
     * Records a phase that ends now.
     *
     * @param start what {@link #now()} returned when it began
     * @param name its name
     * @param compileId the compilation
     * @param level within how many other phases it lies
     */
    public static void phase(long start, String name, int compileId, int level) {
        EventTracing.writeCompilerPhase(compileId, name, level, start);
    }

    /**
     * Records a decision on a call.
     *
     * @param compileId the compilation
     * @param caller the method that has the call, as {@code pkg.Class.method}
     * @param callee the method called
     * @param inlined the decision
     * @param reason the reason for it
     * @param bci the call's bytecode index
     */
    public static void inlining(int compileId, String caller, String callee, boolean inlined, String reason, int bci) {
        EventTracing.writeInlining(compileId, caller, bci, callee, inlined, reason);
    }
}
