import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** {@code evtrace record -- mvn test} traces Maven and each JVM that it forks, and leaves the verdict to Maven. */
public class MavenTest {
    private static final String TEST = """
            public class %s {
                @org.junit.Test
                public void holds() throws Exception {
                    java.util.concurrent.locks.Lock lock = new java.util.concurrent.locks.ReentrantLock();
                    Thread waiter = new Thread(lock::lock, "waiter");
                    lock.lock();
                    waiter.start();
                    while (waiter.getState() != Thread.State.WAITING) {
                        Thread.sleep(1);
                    }
                    Thread.sleep(200);
                    lock.unlock();
                    waiter.join();
                    org.junit.Assert.assertTrue(%s);
                }
            }
            """;

    public static void main(String[] args) throws Exception {
        Files.copy(Path.of(System.getProperty("test.file")).resolveSibling("programs/pom.xml"), Path.of("pom.xml"));
        Path sources = Files.createDirectories(Path.of("src/test/java"));
        Files.writeString(sources.resolve("PassingTest.java"), TEST.formatted("PassingTest", true));
        Files.writeString(sources.resolve("FailingTest.java"), TEST.formatted("FailingTest", false));

        Tool.Result result = new Tool(List.of("env", "JAVA_HOME=" + System.getProperty("tested.home"), "MAVEN_OPTS=-XX:TieredStopAtLevel=1",
                Tool.path("evtrace"), "record", "-o", "traces", "--", "mvn", "--batch-mode", "test")).finish();
        Check.contains(result.out(), "Tests run: 2, Failures: 1, Errors: 0");
        Check.that(result.status() == 1 && !result.out().contains("Corrupted") && !result.err().contains("evtrace: warning"), result);
        Check.equal(3, Attaching.names(Path.of("traces")).size());

        Trace.Report report = new Trace("traces").by("thread,owner-method,process");
        Check.that(!report.truncated(), report);
        List<Trace.Row> rows = List.of(report.row("waiter", "PassingTest.holds"), report.row("waiter", "FailingTest.holds"));
        rows.forEach(row -> Check.that(row.count() == 1 && row.nanos() >= 200 * Threads.MILLIS, row));
        Check.that(!rows.get(0).key().get(2).equals(rows.get(1).key().get(2)), rows);
    }
}
