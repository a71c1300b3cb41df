import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What the tests of {@code evtrace record --pid} have in common. They attach to {@link Server}. */
final class Attaching {
    private Attaching() {}

    static Tool.Result record(long pid, String file) throws Exception {
        return Tool.run("evtrace", "record", "--pid", pid, "--duration", "500ms", "-o", file);
    }

    /** Returns once the recording is under way. */
    static Tool startRecording(long pid, String file) throws Exception {
        // The command reports on its standard error, and a test can wait only for the output.
        List<String> command = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" 2>&1", "sh"));
        command.addAll(Tool.command("evtrace", "record", "--pid", pid, "-o", file));
        Tool recorder = new Tool(command);
        Path output = Path.of("/proc/" + recorder.process.pid() + "/fd/1");
        Check.eventually(() -> !recorder.process.isAlive() || text(output).contains("recording process"));
        return recorder;
    }

    static void checkRecorded(String file) throws Exception {
        Check.that(new Trace(file).by("owner-method").nanos("Server.underMonitor") > 0, "no blame in " + file);
    }

    static void checkRefused(Tool.Result result, String reason) {
        Check.that(result.status() != 0 && result.out().isEmpty() && result.err().lines().count() == 1, result);
        Check.contains(result.err(), reason);
    }

    /** Ends a server, which must have lived until now, and have printed no threads. */
    static Tool.Result end(Tool server) throws Exception {
        Check.that(server.process.isAlive(), "the process has been killed");
        server.process.getOutputStream().close();
        Tool.Result result = server.finish().succeeded();
        Check.equal("ready\n", result.out());
        return result;
    }

    /** How many copies of the agent the process has loaded. */
    static long agents(long pid) {
        Stream<String> mappings = text(Path.of("/proc/" + pid + "/maps")).lines();
        return mappings.filter(line -> line.contains("libevtrace_agent.so") && line.contains(" r-xp ")).count();
    }

    static List<String> names(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        }
    }

    static void run(Object... command) throws Exception {
        new Tool(Stream.of(command).map(Object::toString).toList()).finish().succeeded();
    }

    /** Nothing, if the file is gone. */
    static String text(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            if (Files.exists(file)) {
                throw new UncheckedIOException(e);
            }
            return "";
        }
    }

    /** Ends whatever a test that fails has left running. */
    static void killChildrenAtExit() {
        Runnable kill = () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(new Thread(kill));
    }
}
