import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The archive of classes that a traced HotSpot writes serves later runs, traced or not. */
public class ArchivesTest {
    private static final String OUTPUT = "ready\nlate unlinked\n";

    private static String jar;

    public static void main(String[] args) throws Exception {
        if (Tested.isOpenJ9()) {
            return;
        }
        jar = Attached.jar("");
        // Some builds lack the archive on which a dynamic one rests.
        if (Tool.run("java", "-Xshare:on", "-version").status() == 0) {
            dynamic("exit.jsa", "-XX:ArchiveClassesAtExit=exit.jsa");
            if (has("AutoCreateSharedArchive")) {
                dynamic("auto.jsa", "-XX:+AutoCreateSharedArchive", "-XX:SharedArchiveFile=auto.jsa");
            }
        }
        if (has("AOTCacheOutput")) {
            training();
        }
    }

    private static boolean has(String flag) throws Exception {
        return Tool.run("java", "-XX:+PrintFlagsFinal", "-version").out().contains(" " + flag + " ");
    }

    private static List<String> command(String... options) {
        List<String> command = Tool.command("java", "-cp", jar, Trained.class);
        command.addAll(1, List.of(options));
        return command;
    }

    private static void dynamic(String archive, String... options) throws Exception {
        List<String> writing = command(options);
        // HotSpot would name each class that it leaves out.
        writing.add(1, "-Xlog:disable");
        Tool.Result writer = Attached.with("writer.evt", writing);
        Check.equal(OUTPUT, writer.out());
        Attached.checkWoven("writer.evt", "Trained.underMonitor", "Trained.underLock");
        serves("-XX:SharedArchiveFile=" + archive, "-Xshare:on");
        Check.contains(writer.err(), "archives its classes");
    }

    private static void training() throws Exception {
        Tool.Result refused = Tested.run("file=refused.evt", "-XX:AOTCacheOutput=refused.aot", "-cp", jar, Trained.class);
        Check.that(refused.status() == 1 && refused.err().lines().count() == 1, refused);
        Check.contains(refused.err(), "training an AOT cache");

        Attached.with("refused.evt", command("-XX:AOTCacheOutput=attached.aot"));
        Check.contains(Files.readString(Attached.REQUEST), "training an AOT cache");
        serves("-XX:AOTCache=attached.aot", "-XX:AOTMode=on");

        Attached.without(Tool.traced("events=methods,file=methods.evt", "-XX:AOTCacheOutput=sampled.aot", "-cp", jar, Trained.class));
        serves("-XX:AOTCache=sampled.aot", "-XX:AOTMode=on");
    }

    private static void serves(String archive, String insist) throws Exception {
        Check.equal(OUTPUT, Attached.without(command(archive, insist, "-Xlog:class+load:file=loaded.log")).out());
        Check.contains(Files.readString(Path.of("loaded.log")), " Cue source: shared objects file");
        Check.equal(OUTPUT, Attached.with("reader.evt", command(archive, insist)).out());
        Attached.checkWoven("reader.evt", "Trained.underMonitor", "Trained.underLock");
    }
}
