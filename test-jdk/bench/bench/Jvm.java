package bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JDK, and the state of its tracer. */
enum Jvm {
    STOCK,
    OFF,
    ARMED("-XX:+EnableEventTracing", "-XX:EventTracingConfiguration=start=manual"),
    RECORDING("-XX:+EnableEventTracing", "-XX:EventTracingConfiguration=file=recording.evt"),
    AGENT("-agentpath:" + Path.of(System.getProperty("java.home"), "lib", "libevtrace_agent.so") + "=start=manual");

    final List<String> flags;

    Jvm(String... flags) {
        this.flags = List.of(flags);
    }

    String tool(String name) {
        return Path.of(System.getProperty(this == STOCK || this == AGENT ? "stock.home" : "java.home"), "bin", name)
                .toString();
    }

    /** Runs a class of the benchmarks, and returns its output. */
    String run(Class<?> main, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(tool("java"), "-cp", System.getProperty("java.class.path")));
        // A heap that is touched beforehand does not slow down the turns in which it would grow.
        command.addAll(List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "--enable-native-access=ALL-UNNAMED"));
        // Without this, a CPU sample in compiled code may be put down to a hook that was inlined before it.
        command.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"));
        command.addAll(flags);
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
