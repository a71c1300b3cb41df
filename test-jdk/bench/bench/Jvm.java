package bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A JDK, and the state of its tracer. */
enum Jvm {
    STOCK,
    OFF,
    ARMED("-XX:+EnableEventTracing", "-XX:EventTracingConfiguration=start=manual"),
    RECORDING("-XX:+EnableEventTracing", "-XX:EventTracingConfiguration=file=recording.evt"),
    AGENT("-agentpath:" + System.getProperty("agent.home") + "/lib/libevtrace_agent.so=start=manual");

    /** Whether the JDKs are a patched OpenJ9, which has neither JFR nor a sampler that sees the tracer's frames. */
    static final boolean OPENJ9 = Boolean.getBoolean("openj9");

    final List<String> flags;

    Jvm(String... flags) {
        this.flags = List.of(flags);
    }

    String java() {
        return System.getProperty(this == STOCK || this == AGENT ? "stock.home" : "patched.home") + "/bin/java";
    }

    /** Runs a class of the benchmarks, and returns its output. */
    String run(Class<?> main, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(java(), "-cp", System.getProperty("java.class.path")));
        // A heap that is touched beforehand does not slow down the turns in which it would grow.
        command.addAll(List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "--enable-native-access=ALL-UNNAMED"));
        // Without this, a CPU sample in compiled code may be put down to a hook that was inlined before it.
        command.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"));
        command.addAll(flags);
        command.add("-Dopenj9=" + OPENJ9);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        return output(command);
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
