package bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** How many of a time's CPU samples have a frame of the tracer. */
record CpuSamples(long tracer, long all) {
    private static final Pattern TRACER_FRAME = Pattern.compile("[eE]vtrace|EventTracing|LockHooks|PoolHooks");

    /** Samples the coming time, and leaves the stacks in a file. */
    static CpuSamples take(long millis, Path stacks) throws Exception {
        Profiler.Stop sampling = Profiler.startAsyncProfiler("collapsed,event=cpu,interval=250us,cstack=fp", stacks);
        Thread.sleep(millis);
        sampling.run();
        long tracer = 0;
        long all = 0;
        for (String line : Files.readAllLines(stacks)) {
            long samples = Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
            all += samples;
            tracer += TRACER_FRAME.matcher(line).find() ? samples : 0;
        }
        return new CpuSamples(tracer, all);
    }
}
