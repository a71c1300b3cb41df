package bench;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** JMH benchmarks of locks that nobody else wants. They are not inlined, so that no two holds merge. */
@State(Scope.Thread)
@CompilerControl(CompilerControl.Mode.DONT_INLINE)
public class Uncontended {
    private final Object monitor = new Object();
    private final Lock lock = new ReentrantLock();
    private int count;

    public Uncontended() {}

    @Benchmark
    public int monitor() {
        synchronized (monitor) {
            return ++count;
        }
    }

    @Benchmark
    public int lock() {
        lock.lock();
        try {
            return ++count;
        } finally {
            lock.unlock();
        }
    }
}
