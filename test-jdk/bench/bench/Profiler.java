package bench;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import one.profiler.AsyncProfiler;
import sun.evtracing.EventTracing;

/** A tool with its settings, which can be started and stopped in the running JVM. */
enum Profiler {
    DEFAULT(Family.EVTRACE, "evtrace", "events=locks"),
    EXACT(Family.EVTRACE, "evtrace exact", "precision=exact"),
    AGENT(Family.AGENT, "evtrace agent", "events=locks"),
    JFR_ALL(Family.JFR, "JFR, 0 ms", "JavaMonitorEnter#threshold=0 ms,ThreadPark#threshold=0 ms"),
    JFR_PROFILE(Family.JFR, "JFR, profile", "JavaMonitorEnter,ThreadPark"),
    ASYNC_ALL(Family.ASYNC, "async-profiler, lock=0", "lock=0"),
    ASYNC_DEFAULT(Family.ASYNC, "async-profiler, lock", "lock"),
    ALLOC(Family.EVTRACE, "evtrace alloc", "events=alloc"),
    JFR_ALLOC(Family.JFR, "JFR allocation samples", "ObjectAllocationSample,OldObjectSample"),
    ASYNC_ALLOC(Family.ASYNC, "async-profiler alloc, live", "alloc=512k,live"),
    METHODS(Family.EVTRACE, "evtrace methods", "events=methods"),
    JFR_METHODS(Family.JFR, "JFR execution samples", "ExecutionSample#period=10 ms"),
    ASYNC_METHODS(Family.ASYNC, "async-profiler cpu", "event=ctimer,interval=10ms"),
    COMPILER(Family.EVTRACE, "evtrace compiler", "events=compiler"),
    JFR_COMPILER(
            Family.JFR,
            "JFR compiler events",
            "Compilation#threshold=0 ms,CompilerPhase#threshold=0 ms,CompilerInlining"),
    VM_LOCKS(Family.EVTRACE, "evtrace vm-locks", "events=vm-locks");

    /** Each family gets a JVM of its own, since a tool that was once started may leave its mark. */
    enum Family {
        EVTRACE(Jvm.ARMED),
        AGENT(Jvm.AGENT),
        JFR(Jvm.OFF),
        ASYNC(Jvm.OFF),
        STOCK(Jvm.STOCK);

        final Jvm jvm;

        Family(Jvm jvm) {
            this.jvm = jvm;
        }

        boolean isOurs() {
            return this == EVTRACE || this == AGENT;
        }
    }

    /** Stops a profiler, and completes its file. */
    interface Stop {
        void run() throws Exception;
    }

    final Family family;
    final String title;
    private final String settings;

    Profiler(Family family, String title, String settings) {
        this.family = family;
        this.title = title;
        this.settings = settings;
    }

    boolean isAboutLocks() {
        return compareTo(ALLOC) < 0;
    }

    Stop start(Path file) throws Exception {
        return switch (family) {
            case EVTRACE, AGENT -> {
                EventTracing.start(settings + ",file=" + file);
                yield () -> EventTracing.stop();
            }
            case JFR -> startFlightRecorder(file);
            default -> startAsyncProfiler("jfr," + settings, file);
        };
    }

    /** Each event has the settings of the JDK's {@code profile}, but for any that follows its name. */
    private Stop startFlightRecorder(Path file) throws Exception {
        Map<String, String> chosen = Stream.of(settings.split(","))
                .map(setting -> "jdk." + setting.split("#")[0] + "#")
                .flatMap(event -> profile().entrySet().stream()
                        .filter(entry -> entry.getKey().startsWith(event)))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        for (String setting : settings.split(",")) {
            chosen.put("jdk." + setting.split("#")[0] + "#enabled", "true");
            if (setting.contains("=")) {
                chosen.put("jdk." + setting.split("=")[0], setting.split("=")[1]);
            }
        }
        Recording recording = new Recording(chosen);
        recording.setDestination(file);
        recording.start();
        return recording::stop;
    }

    private static Map<String, String> profile() {
        return Configuration.getConfigurations().stream()
                .filter(configuration -> configuration.getName().equals("profile"))
                .findFirst()
                .orElseThrow()
                .getSettings();
    }

    static Stop startAsyncProfiler(String settings, Path file) throws Exception {
        AsyncProfiler profiler = AsyncProfiler.getInstance();
        profiler.execute("start," + settings + ",file=" + file);
        return () -> profiler.execute("stop," + settings.split(",")[0] + ",file=" + file);
    }
}
