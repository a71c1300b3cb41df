import java.util.List;

/** A monitor has its exact owner however often that enters it, and however many others have waiters too. */
public class MonitorOwnersTest {
    private static final List<String> HOLDS = List.of(
            "blocksInBlock", "methodsInBlock", "blocksInMethod", "methodsInMethod", "withinOneFrame", "fromDeepInside",
            "veryManyEntries", "throwingInside", "ofTheClass", "underAnother");

    public static void main(String[] args) throws Exception {
        String version = Tool.run("java", "-version").err();
        checkReentries(Reentries.class);
        if (!version.contains("\"17.")) {
            checkReentries(Reentries.class, "virtual");
        }
        checkThrong("-Xcheck:jni");
        if (version.contains("\"25") && !Tested.isOpenJ9()) {
            // With these, a header has a hash in place of the monitor's address.
            checkThrong("-XX:+UseCompactObjectHeaders");
        }
    }

    private static void checkReentries(Object... program) throws Exception {
        Tested.run("file=reentries.evt", program).succeeded();
        Trace.Report report = new Trace("reentries.evt").by("thread,owner-method");
        for (String name : HOLDS) {
            long blamed = report.nanos(name, "Reentries." + name);
            Check.that(blamed >= Reentries.ROUNDS * Reentries.MILLIS * Threads.MILLIS, name + " in " + report);
            Check.that(report.nanos(name, "Reentries.inner") + report.nanos(name, "[unknown]") < blamed / 20, name + " in " + report);
        }
    }

    private static void checkThrong(String option) throws Exception {
        String out = Tested.run("file=throng.evt", option, Throng.class).succeeded().out();
        Check.that(!out.contains("WARNING"), out);
        Trace.Report report = new Trace("throng.evt").by("lock,thread,owner,owner-method");
        for (String method : List.of("holdByMethod", "holdByBlock")) {
            Check.equal(Throng.MONITORS, report.rows("Throng$Cell#", "waiter", "owner", method).size());
        }
    }
}
