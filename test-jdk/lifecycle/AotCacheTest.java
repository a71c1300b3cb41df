/*
 * @test
 * @summary An AOT cache does not freeze the flag at the value that it was made with
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/timeout=300 AotCacheTest
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.spi.ToolProvider;

public class AotCacheTest {
    public static final class Program {
        private Program() {}

        public static void main(String[] args) throws Exception {
            Lock lock = new ReentrantLock();
            Check.Action use = () -> {
                lock.lock();
                Duel.hold();
                lock.unlock();
            };
            Duel.run(Thread.ofPlatform(), use, use);
        }
    }

    public static void main(String[] args) throws Exception {
        Path library = Path.of(Duel.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        Check.equal(0, ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err,
                "-cfe", "program.jar", Program.class.getName(),
                "-C", System.getProperty("test.classes"), ".", "-C", library.toString(), "."));
        for (boolean madeWithTracing : new boolean[] {false, true}) {
            run(madeWithTracing, "-XX:AOTCacheOutput=program.aot");
            Files.deleteIfExists(Path.of("aot.evt"));
            run(!madeWithTracing, "-XX:AOTCache=program.aot", "-XX:AOTMode=on");
            if (madeWithTracing) {
                Check.that(Files.notExists(Path.of("aot.evt")), "it traced with the flag off");
            } else {
                new Trace("aot.evt").by("lock-class,owner").checkDuel("ReentrantLock", "owner");
            }
        }
    }

    private static void run(boolean tracing, Object... options) throws Exception {
        List<String> command = tracing ? Tool.traced("file=aot.evt", options) : Tool.command("java", options);
        command.addAll(List.of("-jar", "program.jar"));
        new Tool(command).finish().succeeded();
    }
}
