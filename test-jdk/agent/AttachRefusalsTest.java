import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A process that cannot be attached to gets no signal, and the user gets one line that says why. */
public class AttachRefusalsTest {
    private static final String DISABLE = "-XX:+DisableAttachMechanism";

    public static void main(String[] args) throws Exception {
        Attaching.killChildrenAtExit();
        noJvm();
        stopped();
        if (Tested.isOpenJ9()) {
            refuses(server("-Dcom.ibm.tools.attach.enable=no"), "attach.enable=no");
            return;
        }
        withoutSignals();
        disabled();
        starting();
        foreignSocket();
        failedLoad();
    }

    private static void noJvm() throws Exception {
        String script = "trap 'echo signalled' QUIT; echo ready; read line; true";
        Tool shell = new Tool(List.of("sh", "-c", script)).awaitOutput();
        refuses(shell, "is not a JVM");
        Attaching.checkRefused(Attaching.record(shell.process.pid(), "a.evt"), "there is no process");

        Path library = Path.of(System.getProperty("java.home"), "lib/server/libjvm.so");
        refuses(new Tool(List.of("env", "LD_PRELOAD=" + library, "sh", "-c", script)).awaitOutput(), "runs no JVM");
    }

    private static void stopped() throws Exception {
        Tool server = server();
        long pid = server.process.pid();
        Path tasks = Path.of("/proc/" + pid + "/task");
        String thread = Attaching.names(tasks).stream().filter(id -> !id.equals("" + pid)).findFirst().orElseThrow();
        Attaching.checkRefused(Attaching.record(Long.parseLong(thread), "a.evt"), "thread of process " + pid);

        Attaching.run("sh", "-c", "kill -STOP " + pid);
        Check.eventually(() -> Attaching.text(tasks.resolveSibling("status")).contains("(stopped)"));
        Attaching.checkRefused(Attaching.record(pid, "a.evt"), "is stopped");
        Attaching.run("sh", "-c", "kill -CONT " + pid);
        Attaching.end(server);
    }

    private static void withoutSignals() throws Exception {
        Tool server = server("-Xrs");
        Check.eventually(() -> Files.exists(socket(server)));
        Attaching.record(server.process.pid(), "xrs.evt").succeeded();
        Attaching.checkRecorded("xrs.evt");
        Files.delete(socket(server));
        refuses(server, "-Xrs");
    }

    private static void disabled() throws Exception {
        // Only the performance counters tell of this one.
        Path options = Files.writeString(Path.of("options"), DISABLE);
        Tool server = server("-XX:VMOptionsFile=" + options);
        Files.delete(options);
        refuses(server, DISABLE);

        Files.writeString(options, DISABLE);
        refuses(server("-XX:-UsePerfData", "-XX:VMOptionsFile=" + options), DISABLE);
        List<String> command = new ArrayList<>(List.of("env", "JAVA_TOOL_OPTIONS=" + DISABLE));
        command.addAll(Tool.command("java", "-XX:+PerfDisableSharedMem", Server.class));
        refuses(new Tool(command).awaitOutput(), DISABLE);
    }

    private static void starting() throws Exception {
        String debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0";
        Tool suspended = server(debugger);
        Attaching.checkRefused(Attaching.record(suspended.process.pid(), "a.evt"), "has not finished starting");
        Check.that(suspended.process.isAlive() && !Files.exists(socket(suspended)), "it has had a signal");
        suspended.process.destroyForcibly();
        Check.equal(1L, suspended.finish().out().lines().count());
    }

    private static void foreignSocket() throws Exception {
        Tool server = server();
        long pid = server.process.pid();
        try (ServerSocketChannel other = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            other.bind(UnixDomainSocketAddress.of(socket(server)));
            Attaching.checkRefused(Attaching.record(pid, "a.evt"), "another process listens");
        }
        // What a dead process has left is no obstacle, and nor is a cleaner of /tmp.
        Attaching.record(pid, "stale.evt").succeeded();
        Files.delete(socket(server));
        Attaching.record(pid, "cleaned.evt").succeeded();
        Attaching.checkRecorded("cleaned.evt");
        Attaching.end(server);
    }

    private static void failedLoad() throws Exception {
        Tool server = server();
        Path junk = Files.writeString(Path.of("junk.so"), "no library".repeat(100));
        Attaching.checkRefused(Tool.run("evtrace", "record", "--pid", server.process.pid(), "--agent", junk), "invalid ELF header");
        server.process.destroy();
        server.finish();
        refuses(server("-XX:-EnableDynamicAgentLoading"), "-XX:+EnableDynamicAgentLoading");
    }

    private static Tool server(String... options) throws Exception {
        List<String> command = Tool.command("java", Server.class);
        command.addAll(1, List.of(options));
        return new Tool(command).awaitOutput();
    }

    private static Path socket(Tool jvm) {
        return Path.of("/tmp/.java_pid" + jvm.process.pid());
    }

    private static void refuses(Tool process, String reason) throws Exception {
        long pid = process.process.pid();
        Attaching.checkRefused(Attaching.record(pid, "a.evt"), reason);
        Check.that(!Files.exists(Path.of("a.evt")) && !Files.exists(Path.of("/tmp/.attach_pid" + pid)), "a file is left");
        Attaching.end(process);
    }
}
