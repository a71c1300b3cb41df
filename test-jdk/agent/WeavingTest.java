import java.util.List;

/** Woven classes pass the verifier, and look to a program as they did. */
public class WeavingTest {
    public static void main(String[] args) throws Exception {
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
