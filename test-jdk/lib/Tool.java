import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A program of the JDK under test, running as a child process. */
public final class Tool {
    /** What it did. Its output must be valid UTF-8. */
    public record Result(int status, String out, String err) {
        public Result succeeded() {
            Check.that(status == 0, this);
            return this;
        }
    }

    /** Whether this JVM is OpenJ9. */
    public static final boolean OPENJ9 = System.getProperty("java.vm.name").contains("OpenJ9");

    /** Where the agent and its {@code evtrace} are, if the JDK under test has no patch. */
    private static final String AGENT_HOME = System.getProperty("agent.home");

    /** Where {@code evtrace} is, if the JDK under test lacks it. */
    private static final String EVTRACE_HOME = System.getProperty("evtrace.home", AGENT_HOME);

    public final Process process;
    private final Path out = Files.createTempFile(Path.of(""), "out", ".txt");
    private final Path err = Files.createTempFile(Path.of(""), "err", ".txt");

    public Tool(List<String> command) throws IOException {
        process = new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    }

    public static String path(String tool) {
        String jdk = System.getProperty("tested.home", System.getProperty("java.home"));
        return Path.of(tool.equals("evtrace") && EVTRACE_HOME != null ? EVTRACE_HOME : jdk, "bin", tool).toString();
    }

    public static String agentLibrary() {
        return Path.of(AGENT_HOME != null ? AGENT_HOME : System.getProperty("java.home"), "lib", "libevtrace_agent.so").toString();
    }

    public static List<String> command(String tool, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(path(tool)));
        if (tool.equals("java")) {
            command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        }
        for (Object argument : arguments) {
            command.add(argument instanceof Class<?> main ? main.getName() : argument.toString());
        }
        return command;
    }

    public static Result run(String tool, Object... arguments) throws Exception {
        return new Tool(command(tool, arguments)).finish();
    }

    /** The command for a JVM with tracing on. */
    public static List<String> traced(String settings, Object... arguments) {
        List<String> command = command("java", arguments);
        if (AGENT_HOME != null) {
            command.add(1, "-agentpath:" + agentLibrary() + "=" + settings);
        } else {
            command.addAll(1, List.of("-XX:+EnableEventTracing", "-XX:EventTracingConfiguration=" + settings));
        }
        return command;
    }

    /** Returns once the program has printed something. */
    public Tool awaitOutput() {
        Check.eventually(() -> out.toFile().length() > 0 || !process.isAlive());
        return this;
    }

    public Result finish() throws Exception {
        Result result = new Result(process.waitFor(), Files.readString(out), Files.readString(err));
        Files.delete(out);
        Files.delete(err);
        return result;
    }
}
