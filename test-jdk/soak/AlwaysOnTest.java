/*
 * @test
 * @summary JVMs that share a folder, restart and are killed stay within their bounds, and agree with their own ledgers
 * @library /lib
 * @build Check Duel Json Threads Tool Trace Contender
 * @run main/othervm AlwaysOnTest 12
 */
// @runs-on openj9 12

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * Takes its length in seconds. One service runs throughout, and another is stopped and killed in turn. They are busy for
 * the first half, so that {@code maxsize} decides what is kept, and then calm, so that {@code maxage} does.
 */
public class AlwaysOnTest {
    private static final long SECOND = 1_000_000_000;
    private static final long MEMORY = 8 << 20;

    /** What the JVM itself may add to its resident memory once it has warmed up. */
    private static final long JVM_GROWTH = 8 << 20;

    /** What a kill may cost, and by how much a collection may be late, on a busy machine. */
    private static final long LATE = 3 * SECOND;

    private static final Path FOLDER = Path.of("traces");

    /** Has a link to each trace, so that those which retention deletes can still be added up. */
    private static final Path ARCHIVE = Path.of("archive");

    /** Each round has one wait, on a new lock by a new thread. The ledger gets four dates that enclose its ends. */
    public static final class Service {
        private static volatile boolean stopping;
        private static volatile boolean stopped;

        public static void main(String[] args) throws Exception {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                stopping = true;
                Check.eventually(() -> stopped);
            }));
            long calmFrom = Long.parseLong(args[0]);
            try (FileOutputStream ledger = new FileOutputStream(ProcessHandle.current().pid() + ".ledger")) {
                for (int round = 0; !stopping; round++) {
                    ledger.write(round(round % 100 == 20 ? 1700 : now() < calmFrom ? 45 : 400).getBytes());
                    if (round == 0) {
                        System.out.println("ready");
                    }
                }
            }
            stopped = true;
            // If this returned, OpenJ9 might exit with its status, and not with the signal's.
            Thread.currentThread().join();
        }

        private static String round(long millis) throws InterruptedException {
            ReentrantLock lock = new ReentrantLock();
            long[] outer = new long[2];
            Thread waiter = new Thread(() -> {
                outer[0] = now();
                lock.lock();
                outer[1] = now();
                lock.unlock();
            }, "waiter");
            lock.lock();
            waiter.start();
            Check.eventually(() -> waiter.getState() == Thread.State.WAITING);
            long parked = now();
            Thread.sleep(millis);
            long released = now();
            lock.unlock();
            waiter.join();
            return outer[0] + " " + parked + " " + released + " " + outer[1] + "\n";
        }
    }

    /** A wait began between the first two dates, and ended between the others. */
    private record Wait(long asked, long parked, long released, long acquired) {}

    /** A service that has ended. */
    private record Life(long pid, long end, boolean killed) {
        List<Wait> waits() throws IOException {
            return Files.readAllLines(Path.of(pid + ".ledger")).stream()
                    .map(line -> Arrays.stream(line.split(" ")).mapToLong(Long::parseLong).toArray())
                    .map(dates -> new Wait(dates[0], dates[1], dates[2], dates[3]))
                    .toList();
        }
    }

    private final long length;
    private final long period;
    private final long maxAge;
    private final long maxSize;
    private final long start = now();
    private final List<Life> lives = new ArrayList<>();
    private long mostBytes;
    private long oldest;

    private AlwaysOnTest(long seconds) {
        length = seconds * SECOND;
        period = Math.clamp(seconds / 12, 1, 60) * SECOND;
        maxAge = Math.max(seconds / 3, 4) * SECOND;
        maxSize = Math.max(seconds << 9, 24 << 10);
    }

    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
        Files.createDirectories(ARCHIVE);
        Path notes = Files.writeString(Files.createDirectories(FOLDER).resolve("notes.txt"), "not a trace");
        AlwaysOnTest test = new AlwaysOnTest(Long.parseLong(args[0]));
        test.run();
        Check.equal("not a trace", Files.readString(notes));
        test.checkTotals();
        test.checkRange();
    }

    private void run() throws Exception {
        Tool steady = launch();
        Tool restarted = launch();
        long lifetime = Math.max(length / 23, 4 * SECOND);
        long restart = now() + lifetime;
        long warm = 0;
        long peak = 0;
        while (now() < start + length || lives.size() < 2) {
            Threads.sleep(Math.min(period / 4_000_000, 1000));
            inspect();
            peak = Math.max(peak, resident(steady));
            warm = now() < start + length / 10 || warm == 0 ? peak : warm;
            if (now() > restart) {
                end(restarted, lives.size() % 2 == 0);
                restarted = launch();
                restart = now() + lifetime;
            }
        }
        end(restarted, false);
        end(steady, false);
        inspect();
        System.out.printf("%d s, %d JVMs, %d killed; %d files, %d kept%n", (now() - start) / SECOND, lives.size(),
                lives.stream().filter(Life::killed).count(), traces(ARCHIVE).size(), traces(FOLDER).size());
        System.out.printf("disk: at most %d of %d bytes; the oldest file had %d s, with maxage %d s%n", mostBytes, maxSize,
                oldest / SECOND, maxAge / SECOND);
        System.out.printf("resident memory: %d KiB when warm, at most %d KiB%n", warm >> 10, peak >> 10);
        Check.between(1, mostBytes, maxSize, "bytes in the folder");
        Check.between(1, oldest, maxAge + period + LATE, "age of the oldest file");
        Check.between(0, peak - warm, MEMORY + JVM_GROWTH, "growth of resident memory");
        Check.between(1, traces(FOLDER).size(), traces(ARCHIVE).size() - 1, "files kept");
    }

    private Tool launch() throws IOException {
        String settings = "file=%s/,period=%dns,maxage=%dns,maxsize=%d,memory=%d".formatted(FOLDER, period, maxAge, maxSize, MEMORY);
        return new Tool(Tool.traced(settings, "-Xms24m", "-Xmx24m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1", Service.class, start + length / 2)).awaitOutput();
    }

    private void end(Tool service, boolean kill) throws Exception {
        if (kill) {
            service.process.destroyForcibly();
        } else {
            service.process.destroy();
        }
        Tool.Result result = service.finish();
        Check.equal(List.of(kill ? 137 : 143, ""), List.of(result.status(), result.err()));
        lives.add(new Life(service.process.pid(), now(), kill));
    }

    private void inspect() throws IOException {
        long bytes = 0;
        for (Path trace : traces(FOLDER)) {
            try {
                Path link = ARCHIVE.resolve(trace.getFileName());
                if (Files.notExists(link)) {
                    Files.createLink(link, trace);
                }
                oldest = Math.max(oldest, now() - nanos(Files.getLastModifiedTime(trace).toInstant()));
                bytes += Files.size(trace);
            } catch (NoSuchFileException deleted) {
                // Retention has been quicker.
            }
        }
        mostBytes = Math.max(mostBytes, bytes);
    }

    /** Each wait counts once, with its time and its owner, however many files it spans. */
    private void checkTotals() throws Exception {
        Trace.Report report = report(ARCHIVE, "process");
        Check.equal(0L, report.number("dropped_events"));
        for (Life life : lives) {
            List<Wait> all = life.waits();
            List<Wait> sure = all.stream().filter(it -> !life.killed() || it.acquired() < life.end() - LATE).toList();
            long unnoted = life.killed() ? life.end() - all.getLast().acquired() : 0;
            long least = sure.stream().mapToLong(it -> it.released() - it.parked()).sum();
            long most = all.stream().mapToLong(it -> it.acquired() - it.asked()).sum();
            Trace.Row row = report.row("(pid " + life.pid() + ",");
            System.out.printf("%s: %d waits and %d ms in the traces, %d and %d ms in the ledger%n", life.killed() ? "killed" : "stopped",
                    row.count(), row.nanos() / 1_000_000, all.size(), most / 1_000_000);
            Check.between(sure.size(), row.count(), all.size() + (life.killed() ? 1 : 0), "waits of " + life);
            Check.between(least, row.nanos(), most + unnoted, "blocked time of " + life);
            if (!life.killed()) {
                Trace.Report owners = report(ARCHIVE, "process,owner-method");
                Check.between(least, owners.nanos("(pid " + life.pid() + ",", "Service.round"), most, "blame of " + life);
            }
        }
    }

    /** The dates of the steady service's last seconds pick them from the folder that retention has been at. */
    private void checkRange() throws Exception {
        Life steady = lives.getLast();
        long to = steady.waits().getLast().parked();
        long from = to - maxAge / 4;
        long least = steady.waits().stream().mapToLong(it -> Math.max(0, Math.min(it.released(), to) - Math.max(it.parked(), from))).sum();
        long most = steady.waits().stream().mapToLong(it -> Math.max(0, Math.min(it.acquired(), to) - Math.max(it.asked(), from))).sum();
        Trace.Report report = report(FOLDER, "process", "--from=" + Instant.EPOCH.plusNanos(from), "--to=" + Instant.EPOCH.plusNanos(to));
        // The trace's dates are good to a millisecond.
        Check.between(least - 2_000_000, report.nanos("(pid " + steady.pid() + ","), most + 2_000_000, "blocked time in the range");
    }

    private static Trace.Report report(Path folder, String aspects, String... filters) throws Exception {
        List<String> options = new ArrayList<>(List.of("--by", aspects, "--thread=^waiter", "--lock-class=ReentrantLock", "--format=json"));
        options.addAll(List.of(filters));
        return new Trace.Report(Json.parse(new Trace(folder).text(options.toArray(String[]::new))));
    }

    private static List<Path> traces(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(".evt")).sorted().toList();
        }
    }

    private static long resident(Tool service) throws IOException {
        String status = Files.readString(Path.of("/proc/" + service.process.pid() + "/status"));
        return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")) << 10;
    }

    private static long now() {
        return nanos(Instant.now());
    }

    private static long nanos(Instant date) {
        return date.getEpochSecond() * SECOND + date.getNano();
    }
}
