package sun.evtracing;

/** HotSpot prints a warning for each native method of {@code java.base} that is bound with no class of the JDK calling. */
final class AgentBinder {
    private AgentBinder() {}

    static boolean bind(Class<?> natives) {
        return register(natives);
    }

    private static native boolean register(Class<?> natives);
}
