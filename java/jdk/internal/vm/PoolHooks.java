package jdk.internal.vm;

import java.util.Optional;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * The event tracing hooks in pools of connections and the like. A patched JDK weaves the calls in as it loads a pool's
 * class, and lets any class link to this one. The agent does the same under another name.
 *
 * <p>A pool has no field for the tracer, and a reference would keep what it lends alive. So identity hashes stand for
 * both. The rules of {@link LockHooks} hold here too, and each caller drops whatever a hook throws.
 */
public class PoolHooks {
    /** It is set in each key, so that zero can stand for nothing. */
    private static final int KEY_BIT = Integer.MIN_VALUE;

    // How a take ended, numbered as in the trace format.
    private static final int FAILED = 0;
    private static final int ACQUIRED_SHARED = 2;
    private static final int TIMED_OUT = 3;

    // The ways in which something comes back, numbered as in the natives.
    private static final int GIVEN = 0;
    private static final int RETURNED = 1;
    private static final int DISCARDED = 2;

    PoolHooks() {}

    /** A number may be boxed anew on its way back. */
    @ForceInline
    private static int key(Object item) {
        return item == null ? 0
                : item instanceof Integer number ? key(number.longValue())
                : item instanceof Long number ? key(number.longValue())
                : System.identityHashCode(item) | KEY_BIT;
    }

    @ForceInline
    private static int key(long number) {
        return (int) (number ^ number >>> 32) | KEY_BIT;
    }

    /** The current thread begins to take from the pool. Returns a value for the hooks at the end of that. */
    @Hidden @ForceInline
    public static int poolTaking(Object pool) {
        return LockHooks.beginTake(Thread.currentThread(), LockHooks.currentId(), pool, key(pool));
    }

    /** The same for a pool that calls {@link #poolRunningLow} before it can wait, and so spares most takes a native call. */
    @Hidden @ForceInline
    public static int poolTakingLazily(Object pool) {
        return key(pool);
    }

    /** Within such a take, the current thread has found nothing at hand. */
    @Hidden @ForceInline
    public static void poolRunningLow(Object pool) {
        poolTaking(pool);
    }

    /** The take returns an object, which is null or an empty {@code Optional} if it has given up. */
    @Hidden @ForceInline
    public static void poolTaken(int take, Object result) {
        Object item = result instanceof Optional<?> optional ? optional.orElse(null) : result;
        Thread current = Thread.currentThread();
        LockHooks.endTake(current, LockHooks.currentId(), take, key(item), item == null ? TIMED_OUT : ACQUIRED_SHARED,
                LockFields.isVirtual(current));
    }

    /** It returns a number, which is -1 if it has given up. */
    @Hidden @ForceInline
    public static void poolTaken(int take, long number) {
        Thread current = Thread.currentThread();
        LockHooks.endTake(current, LockHooks.currentId(), take, key(number), number == -1 ? TIMED_OUT : ACQUIRED_SHARED,
                LockFields.isVirtual(current));
    }

    /** It only says whether it has succeeded. */
    @Hidden @ForceInline
    public static void poolTaken(int take, boolean succeeded) {
        Thread current = Thread.currentThread();
        LockHooks.endTake(current, LockHooks.currentId(), take, 0, succeeded ? ACQUIRED_SHARED : TIMED_OUT,
                LockFields.isVirtual(current));
    }

    /** It throws. */
    @Hidden @ForceInline
    public static void poolThrown(int take) {
        LockHooks.endTake(Thread.currentThread(), LockHooks.currentId(), take, 0, FAILED, false);
    }

    /** The current thread is about to sleep, yield or park in the code of a pool. */
    @Hidden @ForceInline
    public static void poolStalling() {
        LockHooks.stall(Thread.currentThread(), LockHooks.currentId());
    }

    /** A pool that the user has named gets something back. That may be what it has lent, or only a part of it. */
    @Hidden @ForceInline
    public static void poolGiving(Object pool, Object item) {
        LockHooks.give(Thread.currentThread(), LockHooks.currentId(), key(pool), key(item), GIVEN);
    }

    /** The same for a number. */
    @Hidden @ForceInline
    public static void poolGiving(Object pool, long number) {
        LockHooks.give(Thread.currentThread(), LockHooks.currentId(), key(pool), key(number), GIVEN);
    }

    /** A pool gets back the very object that it has lent. */
    @Hidden @ForceInline
    public static void poolReturning(Object pool, Object item) {
        LockHooks.give(Thread.currentThread(), LockHooks.currentId(), key(pool), key(item), RETURNED);
    }

    /** A pool throws an object away, which may be out or not. */
    @Hidden @ForceInline
    public static void poolDiscarding(Object pool, Object item) {
        LockHooks.give(Thread.currentThread(), LockHooks.currentId(), key(pool), key(item), DISCARDED);
    }

    /** The current thread begins to make a new object for the pool. It does no harm to say so twice. */
    @Hidden @ForceInline
    public static void poolCreating(Object pool) {
        LockHooks.beginCreating(Thread.currentThread(), LockHooks.currentId(), pool, key(pool));
    }

    /** The current thread has made it or given up, if it was making one. */
    @Hidden @ForceInline
    public static void poolCreated() {
        LockHooks.endCreating(Thread.currentThread(), LockHooks.currentId());
    }
}
