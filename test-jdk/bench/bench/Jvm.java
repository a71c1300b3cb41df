package bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A JDK, and what it is started with. */
enum Jvm {
    OFF,
    PATCHED,
    STOCK,
    AGENT;

    /** Whether the JDKs are a patched OpenJ9, which has neither JFR nor a sampler that sees the tracer's frames. */
    static final boolean OPENJ9 = Boolean.getBoolean("openj9");

    String java() {
        return System.getProperty(this == STOCK || this == AGENT ? "stock.home" : "patched.home") + "/bin/java";
    }

    /** The same JDK with no flag and no agent. */
    Jvm plain() {
        return this == STOCK || this == AGENT ? STOCK : OFF;
    }

    /** Those that load the tracer with these settings, if this is one that has it. */
    List<String> flags(String settings) {
        return switch (this) {
            case PATCHED -> List.of("-XX:+EnableEventTracing", "-XX:EventTracingConfiguration=" + settings);
            case AGENT -> List.of("-agentpath:" + System.getProperty("agent.home") + "/lib/libevtrace_agent.so=" + settings);
            default -> List.of();
        };
    }

    /** Runs a class of the benchmarks with no other options than these, and returns its output. */
    String run(List<String> options, Class<?> main, Object... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(java(), "-cp", System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(main.getName());
        List.of(arguments).forEach(argument -> command.add(argument.toString()));
        return output(command);
    }

    /** The same for a class that starts a {@link Profiler} itself. */
    String runArmed(Class<?> main, Object... arguments) throws IOException, InterruptedException {
        List<String> options = new ArrayList<>(flags("start=manual"));
        // A heap that is touched beforehand does not slow down the turns in which it would grow.
        options.addAll(main == Trial.class ? List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch") : List.of());
        // Without this, a CPU sample in compiled code may be put down to a hook that was inlined before it.
        options.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"));
        options.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-Dopenj9=" + OPENJ9));
        return run(options, main, arguments);
    }

    static String output(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(String.join(" ", command) + " failed:\n" + output);
        }
        return output;
    }
}
