import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Classes that cannot be retransformed cost no pauses, and no other class its hooks. */
public class RefusalsTest {
    public static void main(String[] args) throws Exception {
        boolean logs = !Tested.isOpenJ9();
        String agent = "-javaagent:" + Attached.jar("Premain-Class: Crowded\nCan-Retransform-Classes: true\n");
        List<String> command = Tool.command("java", agent, Crowded.class);
        if (logs) {
            command.add(1, "-Xlog:safepoint,redefine+class+load:file=jvm.log");
        }
        Tool.Result result = Attached.with("crowded.evt", command);
        Check.equal("ready\n390\n", result.out());
        Check.contains(result.err(), "refused the hooks in ");
        Attached.checkWoven("crowded.evt", "Crowded.underMonitor");
        if (logs) {
            List<String> log = Files.readAllLines(Path.of("jvm.log"));
            Check.equal(1L, log.stream().filter(line -> line.contains("Safepoint \"RedefineClasses\"")).count());
            Check.equal(300L, log.stream().filter(line -> line.contains("redefined name=Crowded$Sound,")).count());
            Check.contains(result.err(), "refused the hooks in 30 classes");
        }
    }
}
