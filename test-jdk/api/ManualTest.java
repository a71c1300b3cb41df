/*
 * @test
 * @summary The examples of the README and the docs work: each block of Java, and each command of ours or of the JDK
 * @library /lib
 * @build Check Tool
 * @run main/timeout=300 ManualTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

public class ManualTest {
    private static final Path ROOT = Path.of(System.getProperty("test.root")).getParent();

    /** The tests of the exports run this page, with the tools that it needs. */
    private static final String TESTED_ELSEWHERE = "exports.md";

    /** Lines that build or install, or need OpenJ9, Maven or a collector. Those have tests of their own. */
    private static final Pattern LEFT_OUT =
            Pattern.compile("^(build-scripts/|cargo |export PATH|mkdir -p build|JDK/|#)| mvn test| push ");

    /** What a reader would put in for their own machine, and times that suit a program that ends in a second. */
    private static final List<Map.Entry<String, String>> ADAPTED = List.of(
            Map.entry("/var/log/traces", "traces"),
            Map.entry("\\b(PID|4711)\\b", "\\$pid"),
            Map.entry("build/(agent|jdk)/bin/", ""),
            Map.entry("-d build/javadoc -sourcepath java", "-quiet -d javadoc -sourcepath \\$root/java"),
            Map.entry("(/path/to/|build/agent/lib/)?libevtrace_agent.so", "\\$agent"),
            Map.entry("--duration 30s", "--duration 200ms"),
            Map.entry("--from [0-9]+s", "--from 0s"),
            Map.entry("evtrace top", "evtrace top --count 1"),
            Map.entry(" \\[(KEY=VALUE \\.\\.\\.|file=NAME)\\]", ""));

    /** A gate may fail, and on a busy machine a prediction may be refused. Any other failure ends the page. */
    private static final String PROLOGUE = """
            set -e
            unset CLASSPATH
            root=$1 agent=$2 pid=$3 PATH=$4:$PATH
            evtrace() {
              command evtrace "$@" 2>said && return
              [[ $1 == diff && $? == 3 ]] || grep -q 'of its recorded pace' said || { cat said >&2; return 1; }
            }
            set -x
            """;

    private static final String SNIPPET = """
            import java.nio.file.Path;
            import java.time.Duration;
            import java.util.*;
            import java.util.concurrent.locks.LockSupport;
            import sun.evtracing.*;

            class Snippet {
                int attempts;

                boolean tryAcquire() {
                    LockSupport.unpark(Thread.currentThread());
                    return attempts++ > 0;
                }

                void runTheBenchmark() throws Exception { Shop.main(null); }

                void runTheProgram() throws Exception { Shop.main(null); }

                void main() throws Exception {
                    %s
                }
            }
            """;

    public static void main(String[] args) throws Exception {
        prepare();
        List<Path> pages = new ArrayList<>(List.of(ROOT.resolve("README.md")));
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            docs.filter(page -> page.toString().endsWith(".md") && !page.endsWith(TESTED_ELSEWHERE)).sorted().forEach(pages::add);
        }
        int snippets = 0;
        int commands = 0;
        for (Path page : pages) {
            for (String block : blocks(page, "java")) {
                Files.writeString(Path.of("Snippet.java"), SNIPPET.formatted(block));
                new Tool(Tool.traced("start=manual", "-cp", "given", "Snippet.java")).finish().succeeded();
                snippets++;
            }
            commands += runCommands(page);
        }
        Check.that(snippets >= 4 && commands >= 50, snippets + " blocks of Java, and " + commands + " commands");
    }

    private static List<String> blocks(Path page, String language) throws Exception {
        Pattern block = Pattern.compile("^```" + language + "\n(.*?)^```", Pattern.MULTILINE | Pattern.DOTALL);
        return block.matcher(Files.readString(page)).results().map(found -> found.group(1)).toList();
    }

    /** Fills the folder {@code given} with the programs and traces that the pages take for granted. */
    private static void prepare() throws Exception {
        Path given = Files.createDirectories(Path.of("given"));
        String shop = Files.readString(ROOT.resolve("test-jdk/workloads/Shop.java"));
        Files.writeString(given.resolve("Shop.java"), shop.replace("3_000_000_000L", "Long.getLong(\"nanos\", 700_000_000L)"));
        shell("given", "", """
                echo 'class App { void main() throws Exception { Shop.main(null); } }' >App.java
                javac App.java Shop.java
                jar --create --file app.jar --main-class Shop *.class
                cp app.jar shop.jar
                mkdir -p bin old new hosts/a
                echo 'exec java -jar app.jar' >bin/start.sh
                chmod +x bin/start.sh
                evtrace record -o app.evt --events all -- java -jar app.jar
                evtrace record -o traces/ -- java -jar app.jar
                for copy in before after main branch old/a new/a hosts/a hosts/a/app; do cp app.evt $copy.evt; done
                """);
    }

    /** Returns how many there were. A page that names a running JVM gets one. */
    private static int runCommands(Path page) throws Exception {
        List<String> lines = blocks(page, "sh").stream().flatMap(String::lines).filter(LEFT_OUT.asPredicate().negate()).toList();
        String script = String.join("\n", lines);
        for (Map.Entry<String, String> change : ADAPTED) {
            script = script.replaceAll(change.getKey(), change.getValue());
        }
        String folder = page.getFileName().toString();
        new Tool(List.of("cp", "-r", "given", folder)).finish().succeeded();
        if (!script.contains("$pid")) {
            shell(folder, "", script);
            return lines.size();
        }
        List<String> command = new ArrayList<>(List.of("env", "-C", folder, Tool.path("java"), "-Dnanos=" + Long.MAX_VALUE / 2));
        if (script.contains("EventTracing.start")) {
            command.addAll(List.of("-XX:+EnableEventTracing", "-XX:EventTracingConfiguration=start=manual"));
        }
        command.addAll(List.of("-verbose:gc", "-cp", ".", "Shop"));
        Process service = new Tool(command).awaitOutput().process;
        try {
            shell(folder, String.valueOf(service.pid()), script);
        } finally {
            service.destroyForcibly();
        }
        return lines.size();
    }

    private static void shell(String folder, String pid, String script) throws Exception {
        String bin = Path.of(Tool.path("java")).getParent().toString();
        new Tool(List.of("env", "-C", folder, "bash", "-c", PROLOGUE + script, folder, ROOT.toString(), Tool.agentLibrary(), pid, bin))
                .finish()
                .succeeded();
    }
}
