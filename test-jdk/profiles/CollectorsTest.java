/*
 * @test
 * @summary Under each collector, a hot loop has its samples and garbage is not live
 * @library /lib /workloads
 * @build AnyCollector Check Duel Flags Garbage HotLoop Json Ledger Live Profile Threads Tool Trace
 * @run main/timeout=300 CollectorsTest
 */

public class CollectorsTest {
    public static void main(String[] args) throws Exception {
        AnyCollector.checkLoops();
        AnyCollector.checkGarbage();
    }
}
