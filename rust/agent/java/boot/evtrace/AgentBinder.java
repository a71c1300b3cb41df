package evtrace;

/** HotSpot prints a warning for each native method of the JDK's modules that is bound with no class of the JDK calling. */
final class AgentBinder {
    private AgentBinder() {}

    static boolean bind(Class<?> holder) {
        return register(holder);
    }

    private static native boolean register(Class<?> holder);
}
