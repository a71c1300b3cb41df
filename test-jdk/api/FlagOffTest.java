/*
 * @test
 * @summary With the flag off, isEnabled() is false and everything else names the flag
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main/othervm FlagOffTest
 */
// @runs-on openj9 -XX:-EnableEventTracing

import java.nio.file.Path;
import java.util.List;
import sun.evtracing.EventStream;
import sun.evtracing.EventTracing;

public class FlagOffTest {
    public static void main(String[] args) {
        Check.equal(false, EventTracing.isEnabled());
        List<Check.Action> calls = List.of(
                EventTracing::start, EventTracing::stop, EventTracing::flush, EventTracing::isRecording,
                EventTracing::flushQueue, EventTracing::freeQueue, EventTracing::parkSequence,
                EventTracing::getConfiguration, EventTracing::statistics, EventTracing::resetStatistics,
                EventTracing::resetMetadata, () -> EventTracing.dump(Path.of("a.evt")),
                () -> EventTracing.reclaimBuffers(true), () -> EventTracing.writeGroupEvent(0, args),
                () -> EventStream.open(event -> {}));
        calls.forEach(call -> Check.contains(Check.fails(IllegalStateException.class, call), "-XX:+EnableEventTracing"));
    }
}
