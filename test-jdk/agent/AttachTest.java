import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** {@code evtrace record --pid} traces a JVM that knew nothing of it, as often as is wished. */
public class AttachTest {
    public static void main(String[] args) throws Exception {
        Tool server = new Tool(Tool.command("java", Server.class)).awaitOutput();
        long pid = server.process.pid();
        try {
            Tool.Result refused = Tool.run("evtrace", "record", "--pid", pid, "--events", "vm-locks");
            Check.that(refused.status() == 1 && refused.err().lines().count() == 1, refused);
            Check.contains(refused.err(), "events=vm-locks");

            Check.contains(Tool.run("evtrace", "record", "--pid", pid, "--duration", "2s", "-o", "a b,c.evt").succeeded().err(), "agent");
            check(new Trace("a b,c.evt"));

            Tool interrupted = startRecording(pid, "second.evt");
            Threads.sleep(1500);
            interrupted.process.destroy();
            interrupted.finish().succeeded();
            check(new Trace("second.evt"));

            Tool outlived = startRecording(pid, "third.evt");
            Threads.sleep(1500);
            server.process.getOutputStream().close();
            Check.contains(outlived.finish().succeeded().err(), "has ended");
            check(new Trace("third.evt"));
            Check.equal("ready\n", server.finish().succeeded().out());
        } finally {
            server.process.destroyForcibly();
        }

        Tool other = new Tool(List.of("sleep", "60"));
        Check.contains(Tool.run("evtrace", "record", "--pid", other.process.pid()).err(), "is not a JVM");
        Check.that(other.process.isAlive(), "a process that is no JVM was disturbed");
        other.process.destroy();
        other.finish();
        Check.contains(Tool.run("evtrace", "record", "--pid", other.process.pid()).err(), "there is no process");
    }

    private static Tool startRecording(long pid, String file) throws Exception {
        Tool recorder = new Tool(Tool.command("evtrace", "record", "--pid", pid, "-o", file));
        Check.eventually(() -> Files.exists(Path.of(file)) || !recorder.process.isAlive());
        return recorder;
    }

    /** The method that never returns keeps its old code, so its holds can only be sampled. */
    private static void check(Trace trace) throws Exception {
        Trace.Report report = trace.by("lock-class,owner-method");
        Check.that(!report.truncated(), report);
        for (String[] lock : new String[][] {{"$Monitor", ".underMonitor"}, {"FairSync", ".underLock"}, {"$Looping", ".forEver"}}) {
            Check.that(report.nanos(lock) > 0.7 * report.nanos(lock[0]), List.of(lock) + " in " + report);
            report.checkDuel(lock);
        }
        long sampled = report.number("sampled_ns");
        Check.between(report.nanos("$Looping", ".forEver") * 8 / 10, sampled, report.nanos("$Looping") + 60 * Threads.MILLIS, report);
        Check.contains(trace.text(), "sampl");
    }
}
