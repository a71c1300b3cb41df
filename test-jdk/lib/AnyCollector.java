import java.util.List;

/** Checks, in child JVMs, that the profiles are right whichever of HotSpot's collectors runs. */
public final class AnyCollector {
    private static final String METHODS = "events=methods,method-interval=1ms,file=loop.evt";
    private static final String ALLOC = "events=alloc,alloc-interval=16k,file=garbage.evt";
    private static final double SITE_BYTES = Garbage.COUNT * 1024.0;

    /** A site has 1,000 samples, so this is 4.7 standard errors. */
    private static final double TOLERANCE = 0.15;

    private AnyCollector() {}

    private static String run(String settings, Object... arguments) throws Exception {
        return new Tool(Tool.traced(settings, arguments)).finish().succeeded().out();
    }

    private static Profile loop(String settings, Object... arguments) throws Exception {
        run(settings, arguments);
        return Profile.of(new Trace("loop.evt"), "methods", "method");
    }

    public static void checkLoops() throws Exception {
        for (String collector : List.of("-XX:+UseSerialGC", "-XX:+UseParallelGC")) {
            checkUnbiased(loop(METHODS, collector, "-Xbatch", HotLoop.class));
        }
        // A late start has the polls if the launch has named the event, or if the collector wants them itself.
        checkUnbiased(loop("start=manual,events=methods", "-XX:+UseSerialGC", "-Xbatch", HotLoop.class, METHODS));
        checkUnbiased(loop("start=manual", "-XX:+UseG1GC", "-Xbatch", HotLoop.class, METHODS));
        checkUnbiased(loop("start=manual", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", HotLoop.class, METHODS));
        Check.equal(true, loop("start=manual", "-XX:+UseSerialGC", HotLoop.class, METHODS).json().get("biased"));
        Check.equal(true, loop(METHODS, "-XX:+UseSerialGC", "-XX:-UseCountedLoopSafepoints", HotLoop.class).json().get("biased"));

        checkFlags("true", "1000", METHODS, "-Xshare:auto");
        checkFlags("false", "0", "events=alloc,file=loop.evt", "-Xshare:auto");
        checkFlags("false", "0", METHODS, "-XX:LoopStripMiningIter=0");
        checkFlags("true", "1", METHODS, "-XX:+UseCountedLoopSafepoints");
    }

    private static void checkUnbiased(Profile profile) {
        Check.equal(false, profile.json().get("biased"));
        Check.that(profile.sum("samples", "HotLoop.fold") > 0.8 * profile.sum("total_samples", "HotLoop.main"), profile);
    }

    private static void checkFlags(String polls, String turns, String settings, String option) throws Exception {
        String flags = run(settings, "-XX:+UseSerialGC", option, Flags.class, "UseCountedLoopSafepoints", "LoopStripMiningIter");
        Check.equal(List.of(polls, turns), flags.lines().toList());
    }

    public static void checkGarbage() throws Exception {
        for (String collector : List.of("Serial", "Parallel", "G1", "Z", "Shenandoah")) {
            String option = "-XX:+Use" + collector + "GC";
            // Not every JDK is built with Shenandoah.
            if (collector.equals("Shenandoah") && Tool.run("java", option, "-version").status() != 0) {
                continue;
            }
            run(ALLOC, option, "-Xms1g", "-Xmx1g", "-XX:NewSize=256m", Garbage.class);
            Profile profile = garbage();
            Check.near(1, profile.sum("recent_bytes", ".churn") / SITE_BYTES, TOLERANCE, option + profile);
            if (!collector.equals("Z") && !collector.equals("Shenandoah")) {
                run(ALLOC, option, "-Xms1g", "-Xmx1g", "-Xmn32m", "-XX:MaxTenuringThreshold=1", Garbage.class, "old");
                profile = garbage();
                Check.equal(0L, profile.sum("live_bytes", ".promote"));
                Check.near(1, profile.sum("survivor_bytes", ".promote") / SITE_BYTES, TOLERANCE, option + profile);
            }
        }
    }

    private static Profile garbage() throws Exception {
        Profile profile = Profile.of(new Trace("garbage.evt"), "alloc", "method");
        Check.near(1, profile.sum("live_bytes", ".keep") / SITE_BYTES, TOLERANCE, profile);
        Check.equal(0L, profile.sum("live_bytes", ".churn"));
        return profile;
    }
}
