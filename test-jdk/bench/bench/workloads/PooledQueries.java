package bench.workloads;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/** Sixteen threads that share four HikariCP connections to H2, and take one for each query. */
final class PooledQueries implements Workload {
    private final HikariDataSource pool;

    PooledQueries() throws SQLException {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.ERROR);
        Bank.create();
        pool = new HikariDataSource();
        pool.setJdbcUrl(Bank.URL);
        pool.setMaximumPoolSize(4);
    }

    @Override
    public int threads() {
        return 16;
    }

    @Override
    public void work(Runnable done) throws SQLException {
        while (true) {
            try (Connection connection = pool.getConnection()) {
                Bank.balanceFrom(connection, ThreadLocalRandom.current().nextInt(Bank.ACCOUNTS));
            }
            done.run();
        }
    }
}
