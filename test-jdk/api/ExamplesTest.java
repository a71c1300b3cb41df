/*
 * @test
 * @summary The two examples do what they say
 * @library /lib /examples
 * @build Check Contender Duel Json Threads Tool Trace
 * @build ParkingLock TopLocks
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual ExamplesTest
 */
// @runs-on agent,openj9

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import sun.evtracing.EventStream;
import sun.evtracing.EventTracing;

public class ExamplesTest {
    private static final ParkingLock LOCK = new ParkingLock();

    public static void main(String[] args) throws Exception {
        for (Thread.Builder builder : Threads.builders()) {
            Trace.Report report = Trace.of(() -> Duel.run(builder, ExamplesTest::use, ExamplesTest::use))
                    .by("lock,kind,thread,line,owner,owner-line");
            report.checkDuel("ParkingLock#", "lock", "waiter", Check.lineOf("lock"), "owner", Check.lineOf("unlock"));
            Check.equal(1L, report.row("ParkingLock#", "", "", "", "owner").count());
        }

        EventTracing.start("consumer=java");
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        try (EventStream stream = TopLocks.start(new PrintStream(printed), Duration.ZERO)) {
            Duel.run(Thread.ofPlatform(), ExamplesTest::use, ExamplesTest::use);
            stream.flush();
        }
        Check.that(printed.toString().matches("(?s).* \\d{2,} ms  ParkingLock#\\d+, held longest by ParkingLock.unlock.*"), printed);
    }

    private static void use() throws Exception {
        LOCK.lock(); // lock
        Duel.hold();
        LOCK.unlock(); // unlock
    }
}
