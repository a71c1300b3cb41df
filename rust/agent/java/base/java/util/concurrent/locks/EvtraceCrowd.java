package java.util.concurrent.locks;

import java.util.concurrent.locks.EvtraceMonitors.Watch;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.ForceInline;

/**
 * The watches for which the list of {@link EvtraceMonitors} has no room, in the chains of a hash table.
 *
 * <p>HotSpot would inflate a locked object to give it an identity hash. But a monitor that has waiters is inflated
 * already, and stays so. Meanwhile the object's header has the monitor's address, or else a hash, and that serves as the key.
 */
final class EvtraceCrowd {
    private static final Unsafe U = Unsafe.getUnsafe();
    private static final boolean IS_OPENJ9 = isOpenJ9();
    private static final int CHAIN_BITS = 13;

    /** The low bits of a header have the object's age, which changes. */
    private static final int UNSTABLE_BITS = 8;

    /** The agent links and unlinks the watches. */
    private static final Watch[] CHAINS = new Watch[1 << CHAIN_BITS];

    /** All watches, made in advance since the heap may be full when one is needed. They take about a thousandth of it. */
    private static final Watch[] WATCHES = Watch.many((int) Math.max(512, Math.min(1 << 14, Runtime.getRuntime().maxMemory() >> 16)));

    static {
        // So that no hook has to link anything.
        first(WATCHES[0]);
    }

    private EvtraceCrowd() {}

    private static boolean isOpenJ9() {
        try {
            return Class.forName("com.ibm.oti.vm.VM", false, null) != null;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    /** The place of a monitor's chain. It stays the same while the monitor has waiters. */
    @ForceInline
    private static int chain(Object lock) {
        // Only if it is read as a whole word does C2 know the header of an object that it has optimised away.
        int key = IS_OPENJ9 ? System.identityHashCode(lock) : (int) U.getLong(lock, 0L) >>> UNSTABLE_BITS;
        return key * 0x9e3779b9 >>> Integer.SIZE - CHAIN_BITS;
    }

    @ForceInline
    static Watch first(Object lock) {
        return lock == null ? null : CHAINS[chain(lock)];
    }
}
