import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** The file of a program that {@code evtrace record} starts has the name that is told, and replaces nothing. */
public class RecordNamesTest {
    public static void main(String[] args) throws Exception {
        Attaching.killChildrenAtExit();
        Tool patterned = launch("%p-%t.evt");
        String name = told(Attaching.end(patterned));
        Check.that(name.matches(patterned.process.pid() + "-[-_\\d]{19}.evt") && Files.exists(Path.of(name)), name);

        Path jar = Files.writeString(Path.of("app.jar"), "PK, and no trace");
        Attaching.checkRefused(launch("app.jar").finish(), "not a trace");
        Check.equal("PK, and no trace", Files.readString(jar));
        Attaching.checkRefused(launch("-").finish(), "standard output");
        Check.that(!Files.exists(Path.of("-")), "a file is named -");

        Tool first = launch("a.evt");
        Tool second = launch("a.evt");
        name = told(Attaching.end(second));
        Check.that(name.equals("a-" + second.process.pid() + ".evt") && Files.size(Path.of(name)) > 0, name);
        Check.equal("a.evt", told(Attaching.end(first)));

        // The JVMs that try the settings leave a trace alone.
        byte[] trace = Files.readAllBytes(Path.of("a.evt"));
        Attaching.checkRefused(Tool.run("evtrace", "record", "-o", "a.evt", "--events", "lokcs", "--", Tool.path("java")), "lokcs");
        Check.that(Arrays.equals(trace, Files.readAllBytes(Path.of("a.evt"))), "a refusal has changed the trace");
        Attaching.end(launch("a.evt"));
        Check.equal(List.of("a.evt", "a.evt.0"), Attaching.names(Path.of(".")).stream().filter(it -> it.startsWith("a.evt")).toList());
        Check.that(Arrays.equals(trace, Files.readAllBytes(Path.of("a.evt.0"))), "the earlier trace is not kept");
    }

    private static Tool launch(String file) throws Exception {
        List<String> command = Tool.command("evtrace", "record", "-o", file, "--");
        command.addAll(Tool.command("java", Server.class));
        return new Tool(command).awaitOutput();
    }

    private static String told(Tool.Result result) {
        return result.err().replaceFirst("(?s).*evtrace report (\\S+).*", "$1");
    }
}
