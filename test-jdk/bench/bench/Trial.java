package bench;

import bench.workloads.Workload;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * One JVM with one real program, in which a profiler takes turns with no profiler at all. Two JVMs differ by more than a
 * profiler costs. If the profiler is none, the turns are controls. The arguments are the program and the profiler.
 */
public final class Trial {
    /** The other sources, whose share of the CPU is taken. */
    static final List<String> SOURCES = List.of("alloc", "methods", "compiler", "vm-locks");

    /** evtrace watches a very hot lock in full for about this long, and meets most stacks. */
    private static final long SETTLE_MILLIS = 400;

    /** The period with which evtrace writes its file. */
    private static final long MEASURE_MILLIS = 800;

    /** Five intervals of this width give a mean of ±0.005. */
    private static final double MARGIN = 0.011;

    private static final int LEAST_BLOCKS = 15;
    private static final int MOST_BLOCKS = 50;

    /** What happens in a turn. */
    enum Turn {
        BASE,
        RECORDING,
        NO_COST,
        ONE_PERCENT
    }

    private final String name;
    private final Profiler profiler;
    private final Load load;

    private Trial(String name, Profiler profiler) throws Exception {
        this.name = name;
        this.profiler = profiler;
        load = new Load(Workload.named(name));
    }

    public static void main(String[] args) {
        Results.report(() -> new Trial(args[0], Profiler.valueOf(args[1])).run());
    }

    private void run() throws Exception {
        warmUp();
        if (profiler == profiler.none()) {
            takeTurns(Turn.ONE_PERCENT, Turn.NO_COST);
            return;
        }
        takeTurns(Turn.RECORDING);
        if (!Jvm.OPENJ9) {
            sample("armed", () -> {}, 2000);
            sample("locks", profiler.start(file("evt")), 2000);
            for (String source : profiler == Profiler.PATCHED ? SOURCES : List.<String>of()) {
                sample(source, Profiler.startEvtrace("events=" + source, file("out")), 800);
            }
        }
    }

    /** Goes on until the JIT is quiet. It has the cores to itself in between, and sees both kinds of turn. */
    private void warmUp() throws Exception {
        CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
        for (int cycle = 0, quiet = 0; cycle < 40 && quiet < 3; cycle++) {
            long before = jit.getTotalCompilationTime();
            Profiler.Stop stop = profiler.start(file("out"));
            load.speed(400, 0.01);
            stop.run();
            load.speed(100, 0);
            for (long seen = before; seen != (seen = jit.getTotalCompilationTime()); ) {
                load.pause(150);
            }
            quiet = jit.getTotalCompilationTime() - before < 30 ? quiet + 1 : 0;
        }
    }

    /** Each block has these turns and a base, in random order. There are blocks until the first turn's ratio is known. */
    private void takeTurns(Turn... compared) throws Exception {
        List<Turn> block = new ArrayList<>(List.of(compared));
        block.add(Turn.BASE);
        List<Double> ratios = new ArrayList<>();
        while (ratios.size() < LEAST_BLOCKS || ratios.size() < MOST_BLOCKS && Estimate.of(ratios).margin() > MARGIN) {
            Collections.shuffle(block);
            Map<Turn, Load.Speed> speeds = new EnumMap<>(Turn.class);
            for (Turn turn : block) {
                speeds.put(turn, measure(turn));
            }
            Load.Speed base = speeds.get(Turn.BASE);
            for (Turn turn : compared) {
                Results.print("throughput " + turn, speeds.get(turn).throughput() / base.throughput());
                Results.print("thrift " + turn, speeds.get(turn).thrift() / base.thrift());
            }
            ratios.add(speeds.get(compared[0]).throughput() / base.throughput());
        }
    }

    private Load.Speed measure(Turn turn) throws Exception {
        Profiler.Stop stop = (turn == Turn.RECORDING ? profiler : profiler.none()).start(file("out"));
        Thread.sleep(turn == Turn.RECORDING ? SETTLE_MILLIS : 50);
        Load.Speed speed = load.speed(MEASURE_MILLIS, turn == Turn.ONE_PERCENT ? 0.01 : 0);
        stop.run();
        return speed;
    }

    private void sample(String state, Profiler.Stop stop, long millis) throws Exception {
        Thread.sleep(SETTLE_MILLIS);
        CpuSamples samples = CpuSamples.take(millis, file(state + ".stacks"));
        stop.run();
        Results.print("tracer " + state, samples.tracer());
        Results.print("samples " + state, samples.all());
    }

    private Path file(String ending) {
        return Path.of(name + "-" + profiler + "." + ending).toAbsolutePath();
    }
}
