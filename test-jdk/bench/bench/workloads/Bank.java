package bench.workloads;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** An H2 database of accounts, in memory. */
final class Bank {
    static final String URL = "jdbc:h2:mem:bank;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=60000";
    static final int ACCOUNTS = 10_000;

    private Bank() {}

    static void create() throws SQLException {
        try (Connection connection = DriverManager.getConnection(URL);
                Statement sql = connection.createStatement()) {
            sql.execute("CREATE TABLE account(id INT PRIMARY KEY, balance BIGINT) AS "
                    + "SELECT x - 1, 1000 FROM SYSTEM_RANGE(1, " + ACCOUNTS + ")");
        }
    }

    /** The sum of the balances of ten accounts. */
    static long balanceFrom(Connection connection, int first) throws SQLException {
        String sql = "SELECT SUM(balance) FROM account WHERE id BETWEEN ? AND ?";
        try (PreparedStatement query = connection.prepareStatement(sql)) {
            query.setInt(1, first);
            query.setInt(2, first + 9);
            try (ResultSet result = query.executeQuery()) {
                return result.next() ? result.getLong(1) : 0;
            }
        }
    }
}
