import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import sun.evtracing.EventStream;
import sun.evtracing.EventTracing;
import sun.evtracing.TraceEvent;

/** The events of a recording that went to this JVM. */
public record Live(List<TraceEvent> events) {
    public static Live of(String settings, Check.Action action) throws Exception {
        Queue<TraceEvent> events = new ConcurrentLinkedQueue<>();
        EventTracing.start("consumer=java," + settings);
        EventStream stream = EventStream.open(events::add);
        try {
            action.run();
        } finally {
            EventTracing.stop();
            stream.close();
        }
        return new Live(List.copyOf(events));
    }

    public <T> List<T> all(Class<T> type) {
        return events.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
