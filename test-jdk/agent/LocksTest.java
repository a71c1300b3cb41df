import java.util.List;

/** Each kind of lock names the exact owner, interpreted and compiled. */
public class LocksTest {
    private static final List<String> NAMES = List.of(
            "block", "method", "staticMethod", "throwingBlock", "throwingMethod", "nestedBlocks", "nestedMethods",
            "methodInBlock", "reentrant", "read", "stampedWrite", "permits", "notifying", "signalling");

    public static void main(String[] args) throws Exception {
        check(Tested.run("file=duels.evt", "-Xcheck:jni", Duels.class));
        if (Tested.isOpenJ9()) {
            check(Tested.run("file=duels.evt", Duels.class, 200_000));
            // This JVM spins for a fifth of each of these waits before it tells of it.
            Tested.run("file=barging.evt", Barging.class).succeeded();
            Trace.Row barger = new Trace("barging.evt").by("thread").row("barger");
            Check.that(barger.p50() > 0.95 * Barging.HOLD_NANOS, barger);
            return;
        }
        // A hook in the wrong place would leave a method with unbalanced monitors, which no compiler takes.
        String log = check(Tested.run("file=duels.evt", "-Xbatch", "-XX:+PrintCompilation", "-Xlog:monitormismatch", Duels.class, 30_000));
        for (String name : List.of("block", "method", "throwingBlock", "nestedBlocks")) {
            Check.that(log.matches("(?s).* [34] +Duels::" + name + " .*"), name + " was not compiled:\n" + log);
        }
        Check.equal(List.of(), log.lines().filter(line -> line.matches(".*(Duels::.*SKIPPED|mismatch).*")).toList());
    }

    private static String check(Tool.Result result) throws Exception {
        // OpenJ9 announces its checks of JNI.
        boolean isQuiet = result.err().lines().allMatch(line -> line.startsWith("JVMJNCK001I"));
        Check.that(result.status() == 3 && isQuiet && !result.out().contains("WARNING"), result);
        Trace.Report report = new Trace("duels.evt").by("thread,owner,owner-method");
        for (String name : NAMES) {
            List<Trace.Row> rows = report.rows(name).stream().filter(row -> row.key().get(0).equals(name)).toList();
            long blamed = rows.stream().filter(row -> row.matches(name, "main", "Duels." + name)).mapToLong(Trace.Row::nanos).sum();
            Check.that(blamed >= Duel.HOLD_NANOS, name + " in " + report);
            // A sleeper's 300 ms before it is woken are no blocking, on anyone.
            Check.between(blamed, rows.stream().mapToLong(Trace.Row::nanos).sum(), 290 * Threads.MILLIS, name + " in " + report);
        }
        Check.equal(0L, report.nanos("nested", "", "Duels.block") + report.nanos("nested", "", "Duels.method"));
        // The JVM's threads for references began before the agent, so their own holds can only be sampled.
        Check.equal(0L, new Trace("duels.evt").within("Duels.", "owner-method").number("sampled_ns"));
        // A collection follows each duel, and the monitor is still the same lock.
        Check.equal(1, new Trace("duels.evt").by("lock").rows("Duels#").size());
        return result.out();
    }
}
