/** A pool, as the scenes of {@link Borrowers} use it. */
interface Lender {
    /** Something that is out. */
    interface Loan {
        void giveBack() throws Exception;

        /** Has the pool throw it away, if it can. */
        default void discard() throws Exception {
            giveBack();
        }
    }

    /** How many items a pool has, how long a borrower waits at most, and how long a new item takes. */
    record Terms(int size, int timeoutMillis, int creationMillis) {
        void create() {
            try {
                Thread.sleep(creationMillis);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** At a timeout, it throws or returns null. */
    Loan borrow() throws Exception;
}
