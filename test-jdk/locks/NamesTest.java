/*
 * @test
 * @summary Stacks, threads and class initialisers are named as a person would expect
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual NamesTest
 */
// @runs-on openj9

import java.util.List;

public class NamesTest {
    private static final Object LOCK = new NamesTest();

    private static final class SlowToInitialise {
        static {
            Thread rival = Threads.start("rival", NamesTest::touch);
            Check.eventually(() -> List.of(rival.getStackTrace()).toString().contains("touch"));
            Threads.sleep(500);
        }

        static void touch() {}
    }

    public static void main(String[] args) throws Exception {
        staticInitialiser();
        depths();
        threadNames();
        lambdas();
    }

    private static void touch() {
        SlowToInitialise.touch();
    }

    private static void staticInitialiser() throws Exception {
        Trace.Report report = Trace.of(() -> {
            Threads.start("initialiser", NamesTest::touch).join();
            Threads.sleep(100);
        }).by("lock-class,thread,method,owner");
        report.checkDuel("initialisation of NamesTest$SlowToInitialise", "rival", "touch", "initialiser");
        Check.equal(List.of(), report.rows("int[]"));
    }

    private static void depths() throws Exception {
        List<String> whole = ownerFrames(256, 20);
        int depth = whole.size();
        Check.equal(whole, ownerFrames(depth, 20));
        for (int calls : new int[] {21, 10_000}) {
            List<String> cut = ownerFrames(depth, calls);
            Check.equal(List.of("[truncated]", depth + 1, whole.getLast()), List.of(cut.getFirst(), cut.size(), cut.getLast()));
        }
        Check.equal(depth - 20 + 10_000, ownerFrames(20_000, 10_000).size());
    }

    private static List<String> ownerFrames(int stackDepth, int calls) throws Exception {
        Thread.Builder builder = Thread.ofPlatform().stackSize(16 << 20);
        Trace trace = Trace.of("stackdepth=" + stackDepth, () -> Duel.run(builder, () -> descend(calls), () -> descend(0)));
        return List.of(trace.by("lock-class,owner-stack").row("NamesTest", "descend").key().get(1).toString().split(";"));
    }

    private static void descend(int calls) throws Exception {
        if (calls > 0) {
            descend(calls - 1);
            return;
        }
        synchronized (LOCK) {
            Duel.hold();
        }
    }

    private static void threadNames() throws Exception {
        Trace trace = Trace.of(() -> Duel.run(Thread.ofPlatform(), () -> descend(0), () -> {
            Thread.currentThread().setName("😀 \0 \ud800 ; \n é");
            descend(0);
        }));
        trace.by("thread").checkDuel("😀 \0 \ufffd ; \n é");
        Check.contains(trace.text("--by", "thread"), "😀 \\u{0} \ufffd ; \\n é");
        Check.contains(trace.text("--by", "thread", "--format", "csv"), "\"😀 \ufffd \ufffd ; \n é\",");
    }

    /** The JVM gives a lambda's class a name that differs from run to run. */
    private static void lambdas() throws Exception {
        String[] stacks = new String[2];
        for (int run = 0; run < 2; run++) {
            new Tool(Tool.traced("file=lambda.evt", run == 0 ? "-Xint" : "-Xmixed", Contender.class)).finish().succeeded();
            stacks[run] = new Trace("lambda.evt").by("lock-class,owner-stack").row("Contender", "own").key().get(1).toString();
        }
        Check.equal(stacks[0], stacks[1]);
        Check.contains(stacks[0], "Threads.lambda$start$0");
    }
}
