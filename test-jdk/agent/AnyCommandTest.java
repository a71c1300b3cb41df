import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@code evtrace record} traces the JVMs below a script, and a copy of the command needs no agent beside it. */
public class AnyCommandTest {
    private static final String JAVA = "\"$0\" -cp \"$1\" ";

    public static void main(String[] args) throws Exception {
        Attaching.killChildrenAtExit();
        Files.copy(Path.of(Tool.path("evtrace")), Files.createDirectories(Path.of("alone/bin")).resolve("evtrace"));
        startScript();
        untraceable();
        Files.writeString(Path.of("notes"), "mine");
        Attaching.checkRefused(record("notes", "echo ran").finish(), "need a folder");
        Attaching.checkRefused(record("a \"b\"", "echo ran").finish(), "JVMs differ on what a \" means");
        Check.equal("mine", Files.readString(Path.of("notes")));
    }

    /** The script runs one JVM, changes its folder, and becomes another. */
    private static void startScript() throws Exception {
        String folder = "it's 100%, é";
        Tool script = record(folder, JAVA + "-XshowSettings:properties -version 2>version; cd /; exec " + JAVA + "Server").awaitOutput();
        Check.contains(Files.readString(Path.of("version")), "inherited = kept");
        Check.eventually(() -> blamed(folder));
        script.process.toHandle().destroy();
        Tool.Result result = script.finish();
        Check.equal(List.of(143, "ready\n"), List.of(result.status(), result.out()));
        Check.contains(result.err(), "the agent " + Path.of("cache").toAbsolutePath());
        Check.equal(2, Attaching.names(Path.of(folder)).size());
        Trace.Report report = new Trace(folder).by("process,owner-method");
        Check.that(!report.truncated() && report.nanos("Server (pid " + script.process.pid() + ",", "Server.underLock") > 0, report);
    }

    /** A JVM that cannot record, or that has an agent of its own, runs all the same. */
    private static void untraceable() throws Exception {
        String own = "-agentpath:" + Tool.agentLibrary() + "=file=own.evt ";
        Tool.Result result = record("gone", "rmdir gone; touch gone; " + JAVA + "Server </dev/null && " + JAVA + own + "Server </dev/null && exit 7").finish();
        Check.equal(List.of(7, "ready\nready\n"), List.of(result.status(), result.out()));
        Check.contains(result.err(), "warning: this JVM is not traced: cannot write the trace");
        Check.that(!new Trace("own.evt").by("thread").truncated(), "own.evt is cut off");
    }

    private static Tool record(String output, String script) throws Exception {
        List<String> command = new ArrayList<>(List.of("env", "XDG_CACHE_HOME=" + Path.of("cache").toAbsolutePath()));
        command.addAll(List.of("JAVA_TOOL_OPTIONS=-Dinherited=kept", "alone/bin/evtrace", "record", "-o", output, "--"));
        command.addAll(List.of("sh", "-c", script, Tool.path("java"), System.getProperty("java.class.path")));
        return new Tool(command);
    }

    private static boolean blamed(String folder) {
        try {
            Threads.sleep(200);
            return new Trace(folder).by("owner-method").nanos("Server.underLock") > 0;
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }
}
