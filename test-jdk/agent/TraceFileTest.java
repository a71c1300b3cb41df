import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/** Without a tracer, the jar finds each lock's time as the command does: in old, lossy, cut and damaged traces too. */
public class TraceFileTest {
    private static final Path ROOT = Path.of(System.getProperty("test.file")).getParent().getParent().getParent();
    private static final int HEADER_BYTES = 12;

    public static void main(String[] args) throws Exception {
        List<Path> traces = new ArrayList<>();
        try (Stream<Path> fixtures = Files.list(ROOT.resolve("rust/cli/tests/fixtures"))) {
            fixtures.filter(file -> file.toString().endsWith(".evt")).forEach(traces::add);
        }
        for (String settings : List.of("memory=64m", "memory=48k", "maxsize=16k")) {
            traces.add(Path.of(settings.replace('=', '-') + ".evt"));
            new Tool(Tool.traced("file=" + traces.getLast() + "," + settings, "Flushing")).finish().succeeded();
        }
        byte[] whole = Files.readAllBytes(Path.of("memory-64m.evt"));
        for (int fifth = 1; fifth < 5; fifth++) {
            byte[] damaged = whole.clone();
            damaged[whole.length * fifth / 5] ^= 1;
            traces.add(Files.write(Path.of("damaged-" + fifth + ".evt"), damaged));
            traces.add(Files.write(Path.of("cut-" + fifth + ".evt"), Arrays.copyOf(whole, whole.length * fifth / 5)));
        }
        traces.add(Path.of("two.evt.gz"));
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(traces.getLast()))) {
            out.write(whole, 0, whole.length / 2);
            out.write(whole, HEADER_BYTES, whole.length - HEADER_BYTES);
        }

        List<String> expected = new ArrayList<>();
        for (Path trace : traces) {
            Trace.Report report = new Trace(trace).by("lock");
            Map<Object, Long> blocked = new TreeMap<>();
            report.rows().forEach(row -> blocked.put(row.key().getFirst(), row.nanos()));
            Check.that(!blocked.isEmpty(), trace);
            expected.add(trace + (report.truncated() ? ", incomplete: " : ": ") + blocked);
        }
        Check.that(new Trace("memory-48k.evt").by("lock").number("dropped_events") > 0, "nothing was lost");

        traces.add(Files.writeString(Path.of("notes.txt"), "These are no events."));
        List<String> command = new ArrayList<>(List.of(Tool.path("java"), "-XX:TieredStopAtLevel=1", "-cp",
                Path.of(Tool.agentLibrary()).resolveSibling("evtracing.jar").toString(),
                ROOT.resolve("test-jdk/examples/BlockedTime.java").toString()));
        traces.forEach(trace -> command.add(trace.toString()));
        Tool.Result result = new Tool(command).finish();
        Check.contains(result.err(), "IOException: notes.txt: not an evtrace trace");
        Check.equal(String.join("\n", expected), result.out().strip());
    }
}
