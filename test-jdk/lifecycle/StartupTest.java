/*
 * @test
 * @summary The flag off leaves no mark, bad settings stop the JVM with one line, and file names expand once
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main StartupTest
 */
// @runs-on openj9 -XX:-EnableEventTracing

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

public class StartupTest {
    public static void main(String[] args) throws Exception {
        flagOff();
        refused("stakdepth=3", "\"stackdepth\"");
        refused("precision=sloppy", "\"sloppy\"");
        refused("file=no/such/folder/a.evt", "no/such/folder/a.evt");
        refused("file=.", "Is a directory");
        fileNames();
        if (Tool.OPENJ9) {
            refused("events=locks+vm-locks", "events=vm-locks");
            refused("events=alloc", "-Xgcpolicy", "-Xgcpolicy:metronome");
        } else {
            takesNoHash();
            deprecatedLockingModes();
        }
        record();
    }

    /** Prints the names of the process's threads. */
    public static final class ThreadNames {
        private ThreadNames() {}

        public static void main(String[] args) throws Exception {
            Contender.duel();
            try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
                for (Path thread : threads.toList()) {
                    try {
                        System.out.print(Files.readString(thread.resolve("comm")));
                    } catch (java.io.IOException ended) {
                        // It is gone.
                    }
                }
            }
        }
    }

    private static void flagOff() throws Exception {
        Tool.Result off = Tool.run("java", ThreadNames.class).succeeded();
        Tool.Result armed = new Tool(Tool.traced("start=manual", ThreadNames.class)).finish().succeeded();
        Check.that(!(off.out() + off.err() + armed.out() + armed.err()).contains("evtrace"), List.of(off, armed));
        try (Stream<Path> files = Files.list(Path.of(""))) {
            Check.that(files.noneMatch(file -> file.toString().endsWith(".evt")), "a trace was written");
        }
        Tool on = new Tool(Tool.command("java", "-XX:+EnableEventTracing", ThreadNames.class));
        Check.contains(on.finish().succeeded().out(), "evtrace writer");
        Contender.check(new Trace("evtrace-" + on.process.pid() + ".evt"));
    }

    private static void refused(String settings, String reason, String... options) throws Exception {
        List<String> command = Tool.traced(settings, Contender.class);
        command.addAll(1, List.of(options));
        Tool.Result result = new Tool(command).finish();
        Check.equal(List.of(1, "", 1L), List.of(result.status(), result.out(), result.err().lines().count()));
        Check.contains(result.err(), reason);
    }

    private static void fileNames() throws Exception {
        List<Tool> both = List.of(new Tool(Tool.traced("file=é %%p %p.evt", Contender.class)),
                new Tool(Tool.traced("file=é %%p %p.evt", Contender.class)));
        for (Tool jvm : both) {
            jvm.finish().succeeded();
            Contender.check(new Trace("é %p " + jvm.process.pid() + ".evt"));
        }
    }

    /** Checks that a contended lock has no identity hash until the program asks for one. */
    public static final class Hash {
        private Hash() {}

        public static void main(String[] args) throws Exception {
            Object lock = new Object();
            Check.Action use = () -> {
                synchronized (lock) {
                    Duel.hold();
                }
            };
            Duel.run(Thread.ofPlatform(), use, use);
            Check.that(new Object().hashCode() < lock.hashCode(), "the lock had a hash already");
        }
    }

    /** With this flag the hashes count up, so one that the tracer took would show. */
    private static void takesNoHash() throws Exception {
        new Tool(Tool.traced("file=hash.evt", "-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=3", Hash.class)).finish().succeeded();
    }

    /** Their compiled code reports no release, so a wait would be blamed on nobody. */
    private static void deprecatedLockingModes() throws Exception {
        for (String mode : List.of("LockingMode=0", "LockingMode=1")) {
            Tool.Result result = new Tool(Tool.traced("file=mode.evt", "-XX:" + mode, Contender.class)).finish();
            Check.contains(result.succeeded().err(), "evtrace: warning: monitors are not traced with " + mode);
            Check.equal(List.of(), new Trace("mode.evt").by("kind").rows("monitor"));
        }
    }

    private static void record() throws Exception {
        List<String> command = new ArrayList<>(Tool.command("evtrace", "record", "-o", "a,%%p.evt", "--events", "locks,waits", "--"));
        command.addAll(Tool.command("java", "-XX:EventTracingConfiguration=stackdepth=9", Contender.class, "exit"));
        Tool.Result result = new Tool(command).finish();
        Check.equal(List.of(3, "contended\n"), List.of(result.status(), result.out()));
        Contender.check(new Trace("a,%p.evt"));
        Check.contains(Tool.run("evtrace", "info", "a,%p.evt").out(), "events=locks+waits,precision=adaptive,stackdepth=9");
        Check.equal(2, Tool.run("evtrace", "record", "--events", "lokcs", "--", Tool.path("java"), "-version").status());
    }
}
