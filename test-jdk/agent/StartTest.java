import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What cannot be done is refused in one line before {@code main}, and {@code evtrace record} picks the agent. */
public class StartTest {
    public static void main(String[] args) throws Exception {
        refused(Tested.run("memroy=1m", Duels.class), "did you mean \"memory\"");
        refused(Tested.run("file=no/such/folder.evt", Duels.class), "no/such/folder.evt");
        refused(Tested.run("events=locks+vm-locks,file=refused.evt", Duels.class), " VM ", "events=vm-locks", "use the patched JDK");
        Check.that(!Files.exists(Path.of("refused.evt")), "a refused recording left a file");
        refused(Tested.run("", "-agentpath:" + Tool.agentLibrary(), Duels.class), "given twice");
        if (Tested.isPatched()) {
            refused(Tested.run("", "-XX:+EnableEventTracing", Duels.class), "needs no agent");
        }

        Check.equal(3, Tested.run("events=all,file=all.evt", Duels.class).status());
        Check.contains(Tool.run("evtrace", "info", "all.evt").succeeded().out(), "events=locks+waits+alloc+methods+compiler+steps,");

        List<String> command = new ArrayList<>(Tool.command("evtrace", "record", "-o", "a,%%p.evt", "--"));
        command.addAll(Tool.command("java", Duels.class));
        Tool.Result recorded = new Tool(command).finish();
        Check.equal(List.of(3, "done\n"), List.of(recorded.status(), recorded.out()));
        Check.contains(recorded.err(), Tested.isPatched() ? "tracing with the JVM's own" : "tracing with the agent");
        new Trace("a,%p.evt").by("thread,owner-method").checkDuel("reentrant", "Duels.reentrant");
        Check.equal(2, Tool.run("evtrace", "record", "--events", "lokcs", "--", Tool.path("java"), "-version").status());
    }

    private static void refused(Tool.Result result, String... parts) {
        Check.that(result.status() == 1 && result.out().isEmpty() && result.err().lines().count() == 1, result);
        List.of(parts).forEach(part -> Check.contains(result.err(), part));
    }
}
