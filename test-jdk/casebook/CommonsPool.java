import org.apache.commons.pool.BasePoolableObjectFactory;
import org.apache.commons.pool.impl.GenericObjectPool;

/** A pool of connections, each of which is tested as it is borrowed. The sleeps stand for a database's answers. */
public final class CommonsPool {
    public static void main(String[] args) throws Exception {
        GenericObjectPool pool = new GenericObjectPool(new Connections(), Load.THREADS);
        pool.setTestOnBorrow(true);
        Load.run(() -> {
            Object connection = pool.borrowObject();
            Thread.sleep(2);
            pool.returnObject(connection);
        });
    }

    private static final class Connections extends BasePoolableObjectFactory {
        @Override
        public Object makeObject() {
            return new Object();
        }

        @Override
        public boolean validateObject(Object connection) {
            try {
                Thread.sleep(1);
                return true;
            } catch (InterruptedException e) {
                return false;
            }
        }
    }
}
