/*
 * @test
 * @summary Two locks of one class keep their identities through moving collections and deflation
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UnlockDiagnosticVMOptions
 *      -XX:GuaranteedAsyncDeflationInterval=10 -Xlog:monitorinflation=trace:file=deflation.log::filecount=0
 *      -XX:+UseSerialGC IdentityTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UnlockDiagnosticVMOptions
 *      -XX:GuaranteedAsyncDeflationInterval=10 -Xlog:monitorinflation=trace:file=deflation.log::filecount=0
 *      -XX:+UseG1GC IdentityTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UnlockDiagnosticVMOptions
 *      -XX:GuaranteedAsyncDeflationInterval=10 -Xlog:monitorinflation=trace:file=deflation.log::filecount=0
 *      -XX:+UseZGC IdentityTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UnlockDiagnosticVMOptions
 *      -XX:GuaranteedAsyncDeflationInterval=10 -Xlog:monitorinflation=trace:file=deflation.log::filecount=0
 *      -XX:+UseShenandoahGC IdentityTest
 * @run main/othervm -XX:+EnableEventTracing -XX:EventTracingConfiguration=start=manual -XX:+UnlockDiagnosticVMOptions
 *      -XX:GuaranteedAsyncDeflationInterval=10 -Xlog:monitorinflation=trace:file=deflation.log::filecount=0
 *      -XX:+UseParallelGC -XX:+UseCompactObjectHeaders IdentityTest
 */
// @runs-on openj9
// @runs-on openj9 -Xgcpolicy:balanced

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

public class IdentityTest {
    private static final class Account {}

    public static void main(String[] args) throws Exception {
        List<Account> accounts = List.of(new Account(), new Account());
        List<Lock> locks = List.of(new ReentrantLock(), new ReentrantLock());
        Trace.Report report = Trace.of(() -> {
            for (int burst = 1; burst <= 3; burst++) {
                Thread.Builder builder = Threads.builders().get(burst % 2);
                for (int i = 0; i < 2; i++) {
                    Account account = accounts.get(i);
                    Lock lock = locks.get(i);
                    Duel.run(builder, () -> use(account), () -> use(account));
                    Duel.run(builder, () -> use(lock), () -> use(lock));
                }
                // OpenJ9 deflates a monitor at its last exit.
                while (!Tool.OPENJ9 && deflations() < 2 * burst) {
                    Threads.sleep(10);
                }
                System.gc();
            }
        }).by("lock,method");
        for (String type : List.of("Account#", "ReentrantLock")) {
            Check.equal(List.of(3L, 3L), report.rows(type, "IdentityTest.use").stream().map(Trace.Row::count).toList());
        }
    }

    private static long deflations() throws Exception {
        List<String> log = Files.readAllLines(Path.of("deflation.log"));
        return log.stream().filter(line -> line.contains("deflate_monitor") && line.contains("Account")).count();
    }

    private static void use(Account account) throws Exception {
        synchronized (account) {
            Duel.hold();
        }
    }

    private static void use(Lock lock) throws Exception {
        lock.lock();
        Duel.hold();
        lock.unlock();
    }
}
