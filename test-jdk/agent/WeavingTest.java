import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;

/** Woven classes pass the verifier, and look to a program as they did. */
public class WeavingTest {
    public static void main(String[] args) throws Exception {
        inModules();
        everyClass();
    }

    /** A module reads only what it asks for, which is not where the hooks are on every JVM. */
    private static void inModules() throws Exception {
        Files.writeString(Path.of("module-info.java"), "module own { requires java.logging; }");
        Files.writeString(Path.of("Main.java"), """
                package own;
                public class Main {
                    public static synchronized void main(String[] args) throws Exception {
                        Main.class.wait(1);
                        System.out.print(java.util.logging.Logger.getLogger("woven").getName());
                    }
                }""");
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        Check.equal(0, javac.run(System.out, System.err, "--release", "17", "-d", "own", "module-info.java", "Main.java"));
        Check.equal("woven", Tested.run("file=module.evt", "-p", "own", "-m", "own/own.Main").succeeded().out());
    }

    private static void everyClass() throws Exception {
        String libraries = System.getProperty("libraries");
        List<String> plain = Tool.run("java", "-Xverify:all", Linker.class, libraries).succeeded().out().lines().toList();
        Tool.Result traced = Tested.run("file=link.evt", "-Xverify:all", Linker.class, libraries).succeeded();
        Check.equal("", traced.err());
        List<String> woven = traced.out().lines().toList();
        for (int i = 0; i < Math.min(plain.size(), woven.size()); i++) {
            Check.equal(plain.get(i), woven.get(i));
        }
        Check.equal(plain.size(), woven.size());
        Check.that(plain.stream().filter(line -> line.endsWith(" linked")).count() > 8000, "too few classes were linked");
    }
}
