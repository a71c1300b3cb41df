import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@code evtrace record --pid} traces a JVM that knew nothing of it, as often as is wished. */
public class AttachTest {
    public static void main(String[] args) throws Exception {
        Attaching.killChildrenAtExit();
        // It is not waited for: the command has to do that.
        Tool server = new Tool(Tool.command("java", Server.class));
        long pid = server.process.pid();
        Tool.Result refused = Tool.run("evtrace", "record", "--pid", pid, "--events", "vm-locks");
        Check.equal(1, refused.status());
        Attaching.checkRefused(refused, "events=vm-locks");
        server.awaitOutput();

        Check.contains(Tool.run("evtrace", "record", "--pid", pid, "--duration", "2s", "-o", "a b,c.evt").succeeded().err(), "agent");
        check(new Trace("a b,c.evt"));
        names(pid);
        replaced(pid);

        Tool interrupted = Attaching.startRecording(pid, "second.evt");
        Attaching.checkRefused(Attaching.record(pid, "meanwhile.evt"), "already");
        Threads.sleep(1500);
        interrupted.process.destroy();
        interrupted.finish().succeeded();
        check(new Trace("second.evt"));

        Tool killed = Attaching.startRecording(pid, "killed.evt");
        ProcessHandle worker = killed.process.children().findAny().orElseThrow();
        Threads.sleep(1500);
        killed.process.destroyForcibly();
        Check.eventually(() -> Attaching.text(Path.of("/proc/" + worker.pid() + "/cmdline")).isEmpty());
        check(new Trace("killed.evt"));

        Tool outlived = Attaching.startRecording(pid, "third.evt");
        Threads.sleep(1500);
        Check.equal(1L, Attaching.agents(pid));
        Attaching.end(server);
        Check.contains(outlived.finish().succeeded().out(), "has ended");
        check(new Trace("third.evt"));

        agentFromElsewhere();
        together();
    }

    private static void names(long pid) throws Exception {
        String said = Attaching.record(pid, "%p-%%p-%t.evt").succeeded().err().strip();
        String name = said.substring(said.lastIndexOf(' ') + 1);
        Check.that(name.matches(pid + "-%p-\\d{4}-\\d\\d-\\d\\d_\\d\\d-\\d\\d-\\d\\d.evt"), said);
        Attaching.checkRecorded(name);

        Attaching.record(pid, "both '\" quotes.evt").succeeded();
        Attaching.checkRecorded("both '\" quotes.evt");

        Path jar = Files.writeString(Path.of("app.jar"), "PK, and no trace");
        Attaching.checkRefused(Attaching.record(pid, "app.jar"), "not a trace");
        Check.equal("PK, and no trace", Files.readString(jar));
        Attaching.checkRefused(Attaching.record(pid, "no/such/folder.evt"), "no/such/folder.evt");

        // This is the command's output, and not the program's.
        String piped = "\"$0\" record --pid $1 --duration 500ms -o /dev/stdout | cat >piped.evt";
        Attaching.run("sh", "-c", piped, Tool.path("evtrace"), pid);
        Attaching.checkRecorded("piped.evt");
    }

    /** A recording that somebody has started in the place of the command's goes on. */
    private static void replaced(long pid) throws Exception {
        Tool recorder = Attaching.startRecording(pid, "ours.evt");
        Check.contains(steer(pid, "stop"), "Stopped");
        Check.contains(steer(pid, "start,file=theirs.evt"), "Started");
        recorder.process.destroy();
        Check.contains(recorder.finish().succeeded().out(), "stopped already");
        Check.contains(steer(pid, "stop"), "theirs.evt");
    }

    private static String steer(long pid, String command) throws Exception {
        Path file = Files.writeString(Path.of("command").toAbsolutePath(), command);
        Tool.run("jcmd", pid, "JVMTI.agent_load", Tool.agentLibrary(), "@" + file).succeeded();
        return Files.readString(file);
    }

    /** Of several commands at once, only one sends a signal. */
    private static void together() throws Exception {
        Tool server = new Tool(Tool.command("java", Server.class));
        List<Tool> recorders = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            recorders.add(new Tool(Tool.command("evtrace", "record", "--pid", server.process.pid(), "--duration", "1ms")));
        }
        for (Tool recorder : recorders) {
            Tool.Result result = recorder.finish();
            Check.that(result.status() == 0 || result.err().contains("already under way"), result);
        }
        Tool.run("evtrace", "info", "evtrace-" + server.process.pid() + ".evt").succeeded();
        Attaching.end(server.awaitOutput());
    }

    /** The agent that a JVM has is used, even if its file is gone. */
    private static void agentFromElsewhere() throws Exception {
        Path copy = Files.copy(Path.of(Tool.agentLibrary()), Path.of("libevtrace_agent.so").toAbsolutePath());
        Tool server = new Tool(Tool.command("java", "-agentpath:" + copy + "=start=manual", Server.class)).awaitOutput();
        Files.delete(copy);
        Check.contains(Attaching.record(server.process.pid(), "own.evt").succeeded().err(), copy.toString());
        Attaching.checkRecorded("own.evt");
        Check.equal(1L, Attaching.agents(server.process.pid()));
        Attaching.end(server);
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
