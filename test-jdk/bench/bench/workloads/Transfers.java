package bench.workloads;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;

/** H2 transactions, each of which reads some accounts and moves money between two. */
final class Transfers implements Workload {
    Transfers() throws SQLException {
        Bank.create();
    }

    @Override
    public void work(Runnable done) throws SQLException {
        String sql = "UPDATE account SET balance = balance + ? WHERE id = ?";
        try (Connection connection = DriverManager.getConnection(Bank.URL);
                PreparedStatement update = connection.prepareStatement(sql)) {
            connection.setAutoCommit(false);
            while (true) {
                // In ascending order, so that no two transactions deadlock.
                int from = ThreadLocalRandom.current().nextInt(Bank.ACCOUNTS - 1);
                int to = ThreadLocalRandom.current().nextInt(from + 1, Bank.ACCOUNTS);
                long amount = Bank.balanceFrom(connection, from) % 7;
                add(update, from, -amount);
                add(update, to, amount);
                connection.commit();
                done.run();
            }
        }
    }

    private static void add(PreparedStatement update, int account, long amount) throws SQLException {
        update.setLong(1, amount);
        update.setInt(2, account);
        update.executeUpdate();
    }
}
