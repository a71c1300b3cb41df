/*
 * @test
 * @summary A recording spares other files, other JVMs and the disk's last space, and a killed JVM's trace has its hang
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main FilesTest
 */
// @runs-on agent,openj9

import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import sun.evtracing.EventTracing;

public class FilesTest {
    public static void main(String[] args) throws Exception {
        otherFile();
        otherJvms();
        killedInDeadlock();
        smallDisk();
    }

    private static void otherFile() throws Exception {
        Path jar = Files.writeString(Path.of("app.jar"), "PK");
        Tool.Result result = new Tool(Tool.traced("file=app.jar", Contender.class)).finish();
        Check.equal(List.of(1, 1L, "PK"), List.of(result.status(), result.err().lines().count(), Files.readString(jar)));
        Check.contains(result.err(), "is not a trace");
    }

    private static void otherJvms() throws Exception {
        Tool first = new Tool(Tool.traced("file=app.evt", Contender.class, "linger")).awaitOutput();
        Tool second = new Tool(Tool.traced("file=app.evt", Contender.class));
        String own = "app-" + second.process.pid() + ".evt";
        Check.contains(second.finish().succeeded().err(), own);
        Contender.check(new Trace(own));
        first.process.destroy();
        first.finish();

        new Tool(Tool.traced("file=app.evt", "-version")).finish().succeeded();
        Contender.check(new Trace("app.evt.0"));
        Check.equal(List.of(), new Trace("app.evt").by("lock-class").rows("Contender"));
    }

    /** A monitor and a lock, taken in both orders. */
    public static final class Deadlock {
        private Deadlock() {}

        public static void main(String[] args) throws Exception {
            Lock lock = new ReentrantLock();
            lock.lock();
            Threads.awaitBlocked(Threads.start("other", () -> monitorFirst(lock)));
            System.out.println("stuck");
            synchronized (Deadlock.class) {
                Thread.onSpinWait();
            }
        }

        private static void monitorFirst(Lock lock) {
            synchronized (Deadlock.class) {
                lock.lock();
            }
        }
    }

    private static void killedInDeadlock() throws Exception {
        Tool jvm = new Tool(Tool.traced("file=killed.evt", Deadlock.class)).awaitOutput();
        Trace trace = new Trace("killed.evt");
        for (int tries = 0; tries < 100 && trace.by("lock").number("total_ns") < 4_000 * Threads.MILLIS; tries++) {
            Threads.sleep(300);
        }
        jvm.process.destroyForcibly().waitFor();
        Trace.Report report = trace.by("thread,owner,owner-method");
        Check.equal(1, ((List<?>) report.json().get("deadlocks")).size());
        long blamed = report.nanos("main", "other", "Deadlock.monitorFirst") + report.nanos("other", "main", "Deadlock.main");
        Check.that(report.truncated() && blamed >= 4_000 * Threads.MILLIS * 0.99, report);
    }

    /** Writes several times as much as its disk holds, and prints the least free space that it saw. */
    public static final class Storm {
        private Storm() {}

        public static void main(String[] args) throws Exception {
            Path disk = Path.of("disk");
            Lock lock = new ReentrantLock();
            lock.lock();
            long[] least = {Long.MAX_VALUE};
            Threads.start("storm", () -> {
                while (EventTracing.statistics().get("bytes_written") < 3 * disk.toFile().getTotalSpace()) {
                    for (int attempt = 0; attempt < 1_000; attempt++) {
                        lock.tryLock(1, TimeUnit.NANOSECONDS);
                    }
                    EventTracing.flush();
                    least[0] = Math.min(least[0], disk.toFile().getUsableSpace());
                }
            }).join();
            Contender.duel();
            Check.fails(UncheckedIOException.class, () -> EventTracing.dump(Path.of("tiny/dump.evt")));
            Check.equal(List.of(), List.of(Path.of("tiny").toFile().list()));
            EventTracing.stop();
            Files.copy(disk.resolve("small.evt"), Path.of("small.evt"));
            System.out.print(least[0]);
        }
    }

    private static void smallDisk() throws Exception {
        List<String> command = new ArrayList<>(List.of("unshare", "--map-root-user", "--mount", "sh", "-c",
                "mkdir disk tiny && mount -t tmpfs -o size=512k tmpfs disk && mount -t tmpfs -o size=8k tmpfs tiny"
                        + " && exec \"$@\"", "-"));
        command.addAll(Tool.traced("file=disk/small.evt", Storm.class));
        Tool.Result result = new Tool(command).finish().succeeded();
        Check.that(Long.parseLong(result.out()) >= (512 << 10) / 20, result);
        Contender.check(new Trace("small.evt"));
        Tool.Result report = Tool.run("evtrace", "report", "small.evt").succeeded();
        Check.contains(report.out() + report.err(), "the disk was nearly full");
    }
}
