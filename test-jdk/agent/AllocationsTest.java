import java.util.List;

/** Estimates are unbiased and interval 0 is exact, by each means that the JVM has. */
public class AllocationsTest {
    /** With 10,000 samples the standard error is 1%. */
    private static final double TOLERANCE = 0.05;

    public static void main(String[] args) throws Exception {
        check();
        if (Tested.isOpenJ9()) {
            // This collector has no SampledObjectAlloc, so the agent draws its own samples from all objects.
            check("-Xgcpolicy:metronome");
        }
    }

    private static void check(String... options) throws Exception {
        List<String> command = Tool.traced("start=manual", "-Xmx256m", Allocator.class, 16 << 10, 0, 512 << 10);
        command.addAll(1, List.of(options));
        Check.equal("", new Tool(command).finish().succeeded().err());

        for (int interval : new int[] {16 << 10, 512 << 10}) {
            Profile profile = Profile.of(new Trace("alloc-" + interval + ".evt"), "alloc", "stack,class");
            double bytes = (double) Allocator.SAMPLES * interval;
            for (String site : List.of(".manySmall", ".oneHuge")) {
                Check.near(1, profile.sum("bytes", site, "byte[]") / bytes, TOLERANCE, site + " at " + interval + ": " + profile);
            }
        }

        Profile exact = Profile.of(new Trace("alloc-0.evt"), "alloc", "method,class");
        Check.equal((long) Allocator.COUNT, exact.sum("samples", ".keep", "long[]"));
        Check.equal(2L * Allocator.COUNT, exact.sum("samples", ".drop", "long[]"));
        Check.between(Allocator.COUNT * 88L, exact.sum("bytes", ".keep", "long[]"), Allocator.COUNT * 112L, exact);
        Check.equal(exact.sum("bytes", ".keep", "long[]"), exact.sum("live_bytes", ".keep", "long[]"));
        Check.equal(0L, exact.sum("live_bytes", ".drop", "long[]"));
    }
}
