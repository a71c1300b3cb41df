import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;

/** After an attach, reflection sees all that it saw before, and no class has been loaded or initialised for that. */
public class ReflectionTest {
    public static void main(String[] args) throws Exception {
        Path programs = Path.of(System.getProperty("test.file")).resolveSibling("programs");
        String[] options = {"--release", "17", "-encoding", "UTF-8", "-parameters", "-d", "named",
            "-sourcepath", programs.toString(), "-cp", "named", programs.resolve("Reflected.java").toString()};
        Check.equal(0, ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, options));

        List<String> command =
                Tool.command("java", "-Xcheck:jni", "-cp", "named", "--add-opens=java.base/java.lang=ALL-UNNAMED", "Reflected");
        String plain = Attached.without(command).out();
        List.of("[customer, true, 0,", "[task, true, 16,", "loaded: null", "Reflected.local(int)").forEach(part -> Check.contains(plain, part));
        Check.equal(plain, Attached.with("reflected.evt", command).out());
        Attached.checkWoven("reflected.evt", "Shop.sell");
    }
}
