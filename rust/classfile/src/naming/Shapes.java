import java.util.*;
import java.util.concurrent.locks.*;

/**
 * Code for tests.rs. A line {@code //= NAME: STACK} says what a lock is called, or {@code -}, when a thread blocks with
 * these methods on its stack, innermost first. In the first it blocks at its last monitor, or else its first lock.
 */
class Shapes {
    static final Object ORDERS = new Object(), OTHER = new Object();
    static final Object[][] GRID = {};
    static final Lock[] STRIPES = {};
    static final Lock STOCK = new ReentrantLock();
    static final ReadWriteLock TABLE = new ReentrantReadWriteLock();
    static final Lock READING = TABLE.readLock();
    static final StampedLock STAMPS = new StampedLock();
    static final Map<String, Object> BY_KEY = new HashMap<>();
    static final Guarded GUARDED = null;
    static final CountingLock COUNTING = null;
    static final Service SERVICE = null;
    static boolean flag;

    interface Constants { Object SHARED = new Object(); }

    static class Base { protected final Object guard = new Object(); Object guard() { return guard; } }

    static class Derived extends Base implements Constants {
        //= Shapes$Base.guard: inherited
        void inherited() { synchronized (guard) {} }
        //= Shapes$Constants.SHARED: ofInterface
        void ofInterface() { synchronized (SHARED) {} }
        //= -: ofThis callsOfThis
        void ofThis() { synchronized (this) {} }
        class Inner {
            //= -: ofOuter
            void ofOuter() { synchronized (Derived.this) {} }
        }
    }

    static Derived derived;
    void callsOfThis() { derived.ofThis(); }

    // Variables

    //= Shapes.ORDERS: alias
    void alias(long a, double b) { Object one = ORDERS, two = (Runnable) one; a += a * 2 + (long) b << 3; synchronized (two) {} }
    //= Shapes.OTHER: nested
    void nested() { synchronized (ORDERS) { synchronized (OTHER) {} } }
    //= Shapes.OTHER: reassigned
    void reassigned() { Object it = ORDERS; it = OTHER; synchronized (it) {} }
    //= -: either
    void either() { synchronized (flag ? ORDERS : OTHER) {} }
    //= -: changedInLoop
    void changedInLoop() { for (Object it = ORDERS; ; it = OTHER) { synchronized (it) {} } }
    //= -: changedInHandler
    void changedInHandler() { Object it = ORDERS; try { toString(); } catch (Error e) { it = OTHER; } synchronized (it) {} }
    //= -: changedBeforeHandler
    void changedBeforeHandler() { Object it = ORDERS; try { it = OTHER; toString(); it = ORDERS; } catch (Error e) {} synchronized (it) {} }
    //= Shapes.ORDERS: inHandler
    void inHandler() { Object it = ORDERS; try { toString(); } catch (Error e) { synchronized (it) {} } }
    //= Shapes.STOCK: nullAtFirst
    void nullAtFirst(int n) { Lock it = null; switch (n) { case 1, 2, 3 -> it = STOCK; default -> flag = !flag; } it.lock(); }
    //= Shapes.ORDERS: amidArithmetic
    void amidArithmetic(long[] longs, int[] ints, float f) {
        Object it = ORDERS;
        longs[ints[0]++] += (long) (f / 2.0) > 5L ? -longs[1]-- : ints.length % 3;
        Runnable task = () -> System.out.println("" + f + new int[2][3]);
        synchronized (Objects.requireNonNull(it)) {}
    }
    //= -: local
    void local() { synchronized (new Object()) {} }
    //= -: fromMap
    void fromMap() { synchronized (BY_KEY.get("")) {} }
    //= -: captured
    Object captures(Object lock) { return new Object() { void captured() { synchronized (lock) {} } }; }

    // Arrays and parameters

    //= Shapes.GRID[][]: cell
    void cell(int i) { Object[] row = GRID[i]; synchronized (row[i + 1]) {} }
    //= Shapes.STRIPES[]: pick passesArray
    static void pick(Lock[] locks) { locks[0].lock(); }
    void passesArray() { pick(STRIPES); }
    //= Shapes.OTHER: second middle passesBoth
    //= -: second middle
    //= -: second runsTask
    void second(long unused, Object one, Object two) { synchronized (one) { synchronized (two) {} } }
    void middle(Object one, Object two) { second(0, two, one); }
    void passesBoth() { middle(OTHER, ORDERS); }
    interface Task { void run(long unused, Object one, Object two); }
    void runsTask(Task task) { task.run(0, ORDERS, ORDERS); }

    // Getters

    static Lock stripe(Object key) { return STRIPES[key.hashCode() & 1]; }
    static <T> T checked(T it) { if (it == null) throw new Error(); return it; }
    static Object endless() { return flag ? endless() : ORDERS; }
    Object lazy;
    private Object lazy() { Object it = lazy; if (it == null) lazy = it = new Object(); return it; }
    static class Open { final Object own = null; Object lock() { return own; } }
    static class Overriding extends Open { Object lock() { return OTHER; } }
    interface Guarded { Object lock(); }
    static class Only implements Guarded { final Object only = null; public Object lock() { return only; } }

    //= Shapes.STRIPES[]: byGetter
    void byGetter() { checked(stripe(this)).lock(); }
    //= Shapes$Base.guard: byVirtualGetter
    void byVirtualGetter(Base base) { synchronized (base.guard()) {} }
    //= Shapes$Only.only: byInterface
    void byInterface() { synchronized (GUARDED.lock()) {} }
    //= Shapes.lazy: byLazyGetter
    void byLazyGetter() { synchronized (lazy()) {} }
    //= -: byOverriddenGetter
    void byOverriddenGetter(Open open) { synchronized (open.lock()) {} }
    //= -: byRecursion
    void byRecursion() { synchronized (endless()) {} }

    // Views

    //= Shapes.TABLE: eitherView
    void eitherView() { (flag ? TABLE.readLock() : TABLE.writeLock()).lock(); }
    //= Shapes.TABLE: keptView
    void keptView() { READING.lock(); }
    //= Shapes.STAMPS: viewOfView
    void viewOfView() { STAMPS.asReadWriteLock().writeLock().lock(); }

    static class Buffer {
        final Lock lock, read, write, plain = new ReentrantLock();
        final Condition filled, written, foreign;

        Buffer(Lock given, Condition foreign) {
            lock = given;
            filled = given.newCondition();
            ReadWriteLock both = new ReentrantReadWriteLock();
            read = both.readLock();
            write = both.writeLock();
            written = write.newCondition();
            this.foreign = foreign;
        }

        //= Shapes$Buffer.lock: awaitsFilled
        void awaitsFilled() throws Exception { filled.await(); }
        //= Shapes$Buffer.write: awaitsWritten
        void awaitsWritten() throws Exception { written.await(); }
        //= -: awaitsForeign
        void awaitsForeign() throws Exception { foreign.await(); }
        //= Shapes$Buffer.write: reads
        void reads() { read.lock(); }
        //= Shapes$Buffer.plain: takesPlain
        void takesPlain() { plain.lock(); }
    }

    // Wrappers

    static class CountingLock { final Lock inner = null; void take() { inner.lock(); } }
    static class Service { final Lock state = null; void begin() { state.lock(); } }
    static class Segment extends ReentrantLock { void put() { lock(); } }
    static class HotLock { final Lock left = null; void work() { left.lock(); left.unlock(); } Lock left() { return left; } }
    static Segment[] segments;
    static HotLock hot;
    static Object pkg$Shapes$$mangled;

    //= Shapes.COUNTING: take wrapped
    void wrapped() { COUNTING.take(); }
    //= Shapes$CountingLock.inner: take wrappedByKey
    void wrappedByKey() { ((CountingLock) BY_KEY.get("")).take(); }
    //= Shapes$Service.state: begin served
    void served() { SERVICE.begin(); }
    //= Shapes$HotLock.left: work onlyNamedSo
    void onlyNamedSo() { hot.work(); }
    //= Shapes$HotLock.left: handedOut
    void handedOut() { hot.left().lock(); }
    //= Shapes.mangled: asInScala
    void asInScala() { synchronized (pkg$Shapes$$mangled) {} }
    //= Shapes.segments[]: put segmented
    void segmented() { segments[0].put(); }
}
