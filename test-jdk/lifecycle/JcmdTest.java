/*
 * @test
 * @summary jcmd starts, dumps and stops recordings of a process that is stuck already
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main JcmdTest
 */
// @runs-on openj9 -XX:-EnableEventTracing

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

public class JcmdTest {
    /** Has a deadlock of a monitor and a lock, and a thread that is blocked behind a sleeping owner. */
    public static final class Stuck {
        private Stuck() {}

        public static void main(String[] args) throws Exception {
            Thread.Builder builder = args[0].equals("virtual") ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
            Object monitor = new Stuck();
            Lock lock = new ReentrantLock();
            CountDownLatch holding = new CountDownLatch(2);
            List<Thread> blocked = new ArrayList<>();
            blocked.add(Threads.start(builder, "left", () -> {
                synchronized (monitor) {
                    meet(holding);
                    lock.lock();
                }
            }));
            blocked.add(Threads.start(builder, "right", () -> {
                lock.lock();
                meet(holding);
                synchronized (monitor) {
                    throw new AssertionError("no deadlock");
                }
            }));
            Threads.awaitWaiting(Threads.start("hog", Stuck::hog));
            blocked.add(Threads.start(builder, "starved", Stuck::hog));
            holding.await();
            Threads.sleep(100);
            blocked.forEach(Threads::awaitBlocked);
            System.out.println("stuck");
            System.in.read();
        }

        private static void meet(CountDownLatch latch) throws InterruptedException {
            latch.countDown();
            latch.await();
        }

        private static synchronized void hog() throws InterruptedException {
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    public static void main(String[] args) throws Exception {
        Tool jvm = new Tool(Tool.traced("start=manual", Stuck.class, "platform")).awaitOutput();
        Check.contains(jcmd(jvm, "status").out(), "not recording");
        Check.contains(refused(jvm, "stop"), "no recording");
        Check.contains(refused(jvm, "start", "file=no/such/folder/a.evt"), "no/such/folder/a.evt");
        Check.contains(refused(jvm, "start", "fiel=a.evt"), "\"file\"");
        for (String file : List.of("first cycle.evt", "second.evt")) {
            jcmd(jvm, "start", "file=" + file, "maxsize=1m").succeeded();
            Check.contains(refused(jvm, "start"), "already");
            Check.contains(jcmd(jvm, "status").out(), file);
            jcmd(jvm, "dump", "file=dump.evt").succeeded();
            checkStuck(new Trace("dump.evt"));
            Check.contains(jcmd(jvm, "stop").succeeded().out(), file);
            checkStuck(new Trace(file));
        }
        Tool.Result attached = Tool.run("evtrace", "record", "--pid", jvm.process.pid(), "--duration", "100ms", "-o", "a b.evt");
        Check.contains(attached.succeeded().err(), "its own tracer");
        checkStuck(new Trace("a b.evt"));
        end(jvm).succeeded();

        for (String collector : Tool.OPENJ9 ? List.of("-Xgcpolicy:gencon", "-Xgcpolicy:balanced") : List.of("-XX:+UseG1GC", "-XX:+UseZGC")) {
            for (String start : List.of("now", "manual")) {
                jvm = new Tool(Tool.traced("file=exit.evt,start=" + start, collector, Stuck.class, "virtual")).awaitOutput();
                jcmd(jvm, start.equals("now") ? "status" : "start").succeeded();
                Threads.sleep(50);
                end(jvm).succeeded();
                checkStuck(new Trace("exit.evt"));
            }
        }

        jvm = new Tool(Tool.command("java", Stuck.class, "platform")).awaitOutput();
        Check.contains(refused(jvm, "start"), "-XX:+EnableEventTracing");
        Check.contains(Tool.run("evtrace", "record", "--pid", jvm.process.pid(), "--duration", "100ms").succeeded().err(), "the agent");
        end(jvm).succeeded();
    }

    private static void checkStuck(Trace trace) throws Exception {
        Trace.Report report = trace.by("thread,method,owner,owner-stack");
        Check.that(!report.truncated(), report);
        report.checkDuel("starved", "hog", "hog", "Thread.sleep");
        report.checkDuel("left", "Stuck.lambda", "right");
        Check.that(report.nanos("starved") <= report.number("duration_ns"), "the wait is not clipped: " + report);
        String text = trace.text();
        Check.contains(text, "Deadlock of 2 threads");
        Check.that(text.matches("(?s).*left waits for \\S*ReentrantLock\\S*, which right holds.*"), text);
        Check.that(text.matches("(?s).*right waits for \\S*Stuck#\\d+, which left holds.*"), text);
    }

    private static Tool.Result jcmd(Tool jvm, String verb, String... arguments) throws Exception {
        List<String> command = Tool.command("jcmd", jvm.process.pid(), "EventTracing." + verb);
        command.addAll(List.of(arguments));
        return new Tool(command).finish();
    }

    private static String refused(Tool jvm, String verb, String... arguments) throws Exception {
        Tool.Result result = jcmd(jvm, verb, arguments);
        Check.that((result.out() + result.err()).contains(Tool.OPENJ9 ? "error: " : "Exception: "), result);
        return result.out() + result.err();
    }

    private static Tool.Result end(Tool jvm) throws Exception {
        jvm.process.getOutputStream().close();
        return jvm.finish();
    }
}
