import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** {@code evtrace top} shows a JVM's last seconds, and leaves it recording if it was, and otherwise not. */
public class TopTest {
    public static void main(String[] args) throws Exception {
        Attaching.killChildrenAtExit();
        Tool server = new Tool(Tool.command("java", Server.class)).awaitOutput();
        long pid = server.process.pid();
        awaitFindings(pid);
        Check.equal(List.of(), openTraces(pid));

        // A recording can start only if that of top has stopped.
        Tool recorder = Attaching.startRecording(pid, "traces/");
        awaitFindings(pid);
        String screen = awaitFindings("traces");
        Check.equal(1, openTraces(pid).size());
        // Three threads at a time are blocked, and the recording is older than the window by now.
        String[] blocked = screen.replaceFirst("(?s).*Threads were blocked for (\\S+ \\S+).*", "$1").split(" ");
        Check.that(blocked[1].equals("ms") || Double.parseDouble(blocked[0]) <= 3.5 * 1.5, screen);
        Check.that(!screen.contains("cut off"), screen);

        Tool top = new Tool(Tool.command("evtrace", "top", pid, "--interval", "200ms")).awaitOutput();
        Attaching.end(server);
        top.finish().succeeded();
        recorder.finish().succeeded();
        Attaching.checkRecorded("traces");
        Attaching.checkRefused(Tool.run("evtrace", "top", pid), "there is no process");
        Attaching.checkRefused(Tool.run("evtrace", "top", "nowhere"), "no such folder");
    }

    /** Returns the last screen. On a slow machine, it takes more refreshes until one has the findings. */
    static String awaitFindings(Object target) throws Exception {
        for (int count = 2; ; count *= 2) {
            String out = Tool.run("evtrace", "top", target, "--last=1.5s", "--interval=600ms", "--count", count).succeeded().out();
            String[] screens = out.split("(?m)^.* at \\d\\d:\\d\\d:\\d\\d, the last 1.5s\n");
            Check.equal(count + 1, screens.length);
            if (screens[count].contains("Server.underMonitor held it") && screens[count].contains("Server.underLock held it")) {
                return screens[count];
            }
            Check.that(count < 64, out);
        }
    }

    private static List<String> openTraces(long pid) throws Exception {
        Path folder = Path.of("/proc/" + pid + "/fd");
        return Attaching.names(folder).stream().filter(name -> {
            try {
                return Files.readSymbolicLink(folder.resolve(name)).toString().contains(".evt");
            } catch (java.io.IOException closed) {
                return false;
            }
        }).toList();
    }
}
