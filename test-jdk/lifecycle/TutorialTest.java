/*
 * @test
 * @summary The tutorial's fix cures the demo, and evtrace diff tells so
 * @library /lib
 * @build Check Tool
 * @run main TutorialTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;

public class TutorialTest {
    public static void main(String[] args) throws Exception {
        Path root = Path.of(System.getProperty("test.root"));
        String slow = Files.readString(root.resolve("workloads/Shop.java"));
        String patch = Files.readString(root.resolve("../docs/tutorial.md")).split("```diff\n")[1].split("```")[0];
        Check.contains(slow, without(patch, "+"));
        record("slow", slow);
        record("fixed", slow.replace(without(patch, "+"), without(patch, "-")));

        // A busy machine may get a refusal, but never a wrong answer.
        Tool.Result predicted = Tool.run("evtrace", "predict", "slow.evt", "--format", "json");
        if (predicted.status() == 0) {
            Check.contains(predicted.out(), "\"places\":[{\"method\":\"Shop$PriceCache.refresh\"");
        } else {
            Check.contains(predicted.err(), "of its recorded pace");
        }

        String shrank = Tool.run("evtrace", "diff", "slow.evt", "fixed.evt", "--fail-above", "1%")
                .succeeded()
                .out()
                .split("Shrank\n")[1];
        Check.contains(shrank.lines().toList().get(1), "Shop$PriceCache.refresh");
        Tool.Result undone =
                Tool.run("evtrace", "diff", "fixed.evt", "slow.evt", "--fail-above", "10%", "--fail-above", "50ms");
        Check.equal(3, undone.status());
    }

    /** One side of a patch. */
    private static String without(String patch, String mark) {
        return patch.lines()
                .filter(line -> !line.startsWith(mark))
                .map(line -> line.substring(1) + "\n")
                .collect(Collectors.joining());
    }

    private static void record(String name, String source) throws Exception {
        Path file = Files.writeString(Files.createDirectories(Path.of(name)).resolve("Shop.java"), source);
        Tool.run("javac", "-d", name, file).succeeded();
        Tool.run("evtrace", "record", "-o", name + ".evt", "--events", "steps", "--", Tool.path("java"), "-cp", name, "Shop")
                .succeeded();
    }
}
