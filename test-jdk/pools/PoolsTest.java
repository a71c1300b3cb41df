/*
 * @test
 * @summary Each known pool on its real library, and named ones: in a module, in a strict class loader, on virtual threads
 * @library /lib
 * @build Check Json PoolScenes Threads Tool Trace
 * @run main PoolsTest
 */
// @runs-on agent

import java.util.List;
import java.util.stream.Stream;

public class PoolsTest {
    private static final List<String> ALL = Stream.concat(PoolScenes.LIBRARIES.stream(), PoolScenes.OWN.stream()).toList();

    public static void main(String[] args) throws Exception {
        String modules = PoolScenes.JARS + "/HikariCP-6.3.0.jar:" + PoolScenes.JARS + "/slf4j-api-1.7.36.jar";
        checkWords(play("platform.evt", "--module-path", modules, "--add-modules", "com.zaxxer.hikari").trace());
        // On Java 21, a borrower that parks within a monitor keeps its carrier, and those of the leaks do so for good.
        play("virtual.evt", "-Dvirtual=true", "-Dstrict=true", "-Djdk.virtualThreadScheduler.parallelism=32");
        checkMistakes();
    }

    private static PoolScenes play(String file, String... options) throws Exception {
        Tool program = new Tool(Tool.traced("file=" + file + "," + PoolScenes.POOLS, PoolScenes.arguments(ALL, options)));
        PoolScenes scenes = new PoolScenes(file, program.finish());
        scenes.check(ALL);
        scenes.checkNotTwice();
        return scenes;
    }

    /** A pool goes by the program's field, and a wait's line is the program's too. */
    private static void checkWords(Trace trace) throws Exception {
        Trace.Report names = trace.by("thread,kind,lock-name,method");
        names.row("hikari shared", "pool", "Libraries$Hikari.source", "Libraries$Hikari.borrow");
        names.row("commons shared", "pool", "Libraries$Commons.pool", "Libraries$Commons.borrow");
        names.row("dbcp shared", "pool", "Libraries$Dbcp.source", "Libraries$Dbcp.borrow");
        names.row("jedis shared", "pool", "Libraries$Redis.pool", "Libraries$Redis.borrow");
        names.row("http4 shared", "pool", "Libraries$Http4.client", "Libraries$Http4.borrow");
        names.row("http5 shared", "pool", "Libraries$Http5.client", "Libraries$Http5.borrow");
        names.row("queued shared", "pool", "Own$Queued", "Own.lambda$queued");
    }

    private static void checkMistakes() throws Exception {
        String settings = "file=mistakes.evt,pools=Own$Queued.take:return+Own$Qeued.take:give";
        String said = new Tool(Tool.traced(settings, PoolScenes.arguments(List.of("queued")))).finish().succeeded().err();
        Check.equal(2L, said.lines().count());
        Check.contains(said, "Own$Queued is not traced as a pool: it has no method \"return\"");
        Check.contains(said, "pools= names Own$Qeued, but the program has loaded no such class");
        Check.equal(List.of(), new Trace("mistakes.evt").by("kind").rows("pool"));
    }
}
