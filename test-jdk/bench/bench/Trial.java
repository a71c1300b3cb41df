package bench;

import bench.workloads.Workload;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import sun.evtracing.EventTracing;

/**
 * One JVM with one workload, in which one family of profilers takes turns with no profiler at all.
 * Two JVMs differ by more than a profiler costs, so each is compared with the turns around it.
 * It prints a measure and a number on each line.
 */
public final class Trial {
    /** With the time to settle, this spans one write of evtrace's file and one of JFR's. */
    private static final long MEASURE_MILLIS = 800;

    /** The JIT counts as quiet in a second in which it compiles for less than this. */
    private static final long QUIET_JIT_MILLIS = 100;

    private static final Pattern TRACER_FRAME = Pattern.compile("[eE]vtrace|EventTracing|LockHooks");

    /** A hook of the agent that only passes on one of the program's own calls. */
    private static final Pattern STAND_IN =
            Pattern.compile("Evtrace\\w+\\.\\w+;(?=[^;]*\\$\\w+\\.tryRelease\\b|java/lang/Object\\.wait)");

    private final String name;
    private final boolean isStorm;
    private final Load load;
    private long emptyFileBytes;

    private Trial(String name) throws Exception {
        this.name = name;
        isStorm = Workload.STORMS.contains(name);
        load = new Load(Workload.named(name));
    }

    public static void main(String[] args) throws Exception {
        int status = 1;
        try {
            new Trial(args[0]).run(args[1]);
            status = 0;
        } catch (Exception e) {
            e.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(status);
        }
    }

    /** The plan is a family, or else a number of seconds for which to record. */
    private void run(String plan) throws Exception {
        warmUp(25);
        if (Character.isDigit(plan.charAt(0))) {
            record(name + "-" + plan + "s.evt", 1000 * Long.parseLong(plan));
            return;
        }
        Profiler.Family family = Profiler.Family.valueOf(plan);
        print("idle " + family, load.rate(2 * MEASURE_MILLIS));
        List<Profiler> turns = new ArrayList<>(Stream.of(Profiler.values())
                .filter(profiler -> profiler.family == family && (profiler.isAboutLocks() || !isStorm && !Jvm.OPENJ9))
                .flatMap(profiler -> Collections.nCopies(turnsOf(profiler), profiler).stream())
                .toList());
        if (!turns.isEmpty()) {
            prime(turns.getFirst());
            Collections.shuffle(turns);
            takeTurns(turns);
        }
        if (Jvm.OPENJ9 && family == Profiler.Family.EVTRACE) {
            record(name + ".evt", 700 + 3 * MEASURE_MILLIS);
        } else if (!Jvm.OPENJ9 && family.isOurs()) {
            for (Profiler profiler : turns.stream()
                    .distinct()
                    .filter(turn -> turn != Profiler.EXACT)
                    .toList()) {
                print("cpu " + profiler, tracersShareOfCpu(profiler));
            }
        }
    }

    private void record(String file, long millis) throws Exception {
        Profiler.Stop stop = Profiler.DEFAULT.start(Path.of(file));
        load.rate(millis);
        stop.run();
    }

    /** A target of 1% needs far more turns than a comparison with a peer. */
    private int turnsOf(Profiler profiler) {
        if (profiler == Profiler.DEFAULT || profiler == Profiler.AGENT) {
            return isStorm ? 10 : 24;
        }
        return profiler.family == Profiler.Family.EVTRACE && !profiler.isAboutLocks() ? 4 : 2;
    }

    /** Waits until the JIT is quiet, which takes long when it shares two cores with the workers. */
    private void warmUp(int mostSeconds) throws InterruptedException {
        CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
        for (int second = 0; second < mostSeconds; second++) {
            long before = jit.getTotalCompilationTime();
            load.rate(1000);
            if (jit.getTotalCompilationTime() - before < QUIET_JIT_MILLIS) {
                return;
            }
        }
    }

    /** A first start loads classes and throws compiled code away. */
    private void prime(Profiler profiler) throws Exception {
        profiler.start(file(profiler)).run();
        emptyFileBytes = Files.size(file(profiler));
        Profiler.Stop stop = profiler.start(file(profiler));
        warmUp(4);
        if (profiler == Profiler.DEFAULT) {
            // Now, since the buffers that another setting needs are never freed.
            print("memory", EventTracing.statistics().get("memory_bytes"));
        }
        stop.run();
        load.rate(100);
    }

    /** Goes none, one, another, none, and so on. What to expect without a profiler is interpolated. */
    private void takeTurns(List<Profiler> turns) throws Exception {
        double before = load.rate(MEASURE_MILLIS);
        for (int first = 0; first < turns.size(); first += 2) {
            List<Profiler> pair = turns.subList(first, Math.min(first + 2, turns.size()));
            double[] rates = new double[pair.size()];
            for (int i = 0; i < rates.length; i++) {
                rates[i] = measure(pair.get(i));
            }
            load.rate(100);
            double after = load.rate(MEASURE_MILLIS);
            for (int i = 0; i < rates.length; i++) {
                print("ratio " + pair.get(i), rates[i] / (before + (after - before) * (i + 1) / (rates.length + 1)));
            }
            before = after;
        }
    }

    private double measure(Profiler profiler) throws Exception {
        Profiler.Stop stop = profiler.start(file(profiler));
        // evtrace watches a very hot lock in full for its first half second.
        long settle = isStorm ? 700 : 300;
        load.rate(settle);
        double rate = load.rate(MEASURE_MILLIS);
        stop.run();
        print(
                "bytes " + profiler,
                Math.max(0, Files.size(file(profiler)) - emptyFileBytes) * 1000.0 / (settle + MEASURE_MILLIS));
        return rate;
    }

    /** The recording with the defaults is kept, for its size and its findings. */
    private double tracersShareOfCpu(Profiler profiler) throws Exception {
        boolean isDefault = profiler == Profiler.DEFAULT;
        Path stacks = Path.of(name + "-cpu-" + profiler + ".txt");
        Profiler.Stop tracing = profiler.start(isDefault ? Path.of(name + ".evt") : file(profiler));
        load.rate(profiler.isAboutLocks() ? 700 : 100);
        Profiler.Stop sampling = Profiler.startAsyncProfiler("collapsed,event=itimer,interval=1ms,cstack=fp", stacks);
        load.rate((profiler.isAboutLocks() ? 3 : 1) * MEASURE_MILLIS);
        sampling.run();
        tracing.run();
        double all = 0;
        double tracer = 0;
        for (String line : Files.readAllLines(stacks)) {
            long samples = Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
            all += samples;
            tracer += TRACER_FRAME.matcher(STAND_IN.matcher(line).replaceAll("")).find() ? samples : 0;
        }
        return tracer / all;
    }

    private static Path file(Profiler profiler) {
        return Path.of(profiler + ".out").toAbsolutePath();
    }

    private static void print(String measure, double value) {
        System.out.println(Results.MARK + measure + "\t" + value);
    }
}
