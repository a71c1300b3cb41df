package bench;

import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Recording;
import one.profiler.AsyncProfiler;
import sun.evtracing.EventTracing;

/** A tool that records locks, and can be started and stopped in the running JVM. */
enum Profiler {
    OFF(Jvm.OFF, "No flag"),
    STOCK(Jvm.STOCK, "No agent"),
    PATCHED(Jvm.PATCHED, "evtrace, patched JDK"),
    AGENT(Jvm.AGENT, "evtrace, agent"),
    EXACT(Jvm.PATCHED, "evtrace, `precision=exact`"),
    JFR(Jvm.STOCK, "JFR, 0 ms"),
    ASYNC(Jvm.STOCK, "async-profiler, `lock=0`");

    /** Stops a profiler, and completes its file. */
    interface Stop {
        void run() throws Exception;
    }

    final Jvm jvm;
    final String title;

    Profiler(Jvm jvm, String title) {
        this.jvm = jvm;
        this.title = title;
    }

    /** What it is compared with. */
    Profiler none() {
        return jvm.plain() == Jvm.OFF ? OFF : STOCK;
    }

    Stop start(Path file) throws Exception {
        return switch (this) {
            case OFF, STOCK -> () -> {};
            case PATCHED, AGENT -> startEvtrace("events=locks", file);
            case EXACT -> startEvtrace("precision=exact", file);
            case JFR -> startFlightRecorder(file);
            case ASYNC -> startAsyncProfiler("jfr,lock=0", file);
        };
    }

    static Stop startEvtrace(String settings, Path file) throws Exception {
        EventTracing.start(settings + ",file=" + file);
        return () -> EventTracing.stop();
    }

    private static Stop startFlightRecorder(Path file) throws Exception {
        Recording recording = new Recording();
        recording.enable("jdk.JavaMonitorEnter").withThreshold(Duration.ZERO).withStackTrace();
        recording.enable("jdk.ThreadPark").withThreshold(Duration.ZERO).withStackTrace();
        recording.setDestination(file);
        recording.start();
        return recording::stop;
    }

    static Stop startAsyncProfiler(String settings, Path file) throws Exception {
        AsyncProfiler profiler = AsyncProfiler.getInstance();
        profiler.execute("start," + settings + ",file=" + file);
        return () -> profiler.execute("stop," + settings.split(",")[0] + ",file=" + file);
    }
}
