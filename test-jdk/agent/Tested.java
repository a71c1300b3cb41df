/** The JVM on which the agent is tested. The tests in this folder run in another, and start it as a child. */
final class Tested {
    private Tested() {}

    static boolean isOpenJ9() throws Exception {
        return Tool.run("java", "-version").err().contains("OpenJ9");
    }

    static boolean isPatched() throws Exception {
        return Tool.run("java", "--list-modules").out().contains("jdk.evtracing");
    }

    static Tool.Result run(String settings, Object... arguments) throws Exception {
        return new Tool(Tool.traced(settings, arguments)).finish();
    }
}
