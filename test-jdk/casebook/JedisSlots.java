import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;

/** Reads from a cluster whose slots move now and then, and which is slow to say where they are. */
public final class JedisSlots {
    private static final AtomicInteger READS = new AtomicInteger();

    public static void main(String[] args) throws Exception {
        try (ServerSocket node = new ServerSocket(0, 2 * Load.THREADS, InetAddress.getByName("127.0.0.1"))) {
            inBackground(() -> {
                while (true) {
                    Socket client = node.accept();
                    inBackground(() -> answer(client));
                }
            });
            try (JedisCluster cluster = new JedisCluster(new HostAndPort("127.0.0.1", node.getLocalPort()))) {
                Load.run(() -> Load.expect("1", cluster.get("stock")));
            }
        }
    }

    /** Runs until a socket is closed, which ends the task with an exception. */
    private static void inBackground(Callable<Void> task) {
        Thread thread = new Thread(new FutureTask<>(task), "node");
        thread.setDaemon(true);
        thread.start();
    }

    private static Void answer(Socket client) throws IOException, InterruptedException {
        BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), StandardCharsets.US_ASCII));
        for (String count; (count = in.readLine()) != null;) {
            // Each word of a command comes after a line with its length.
            String[] lines = new String[2 * Integer.parseInt(count.substring(1))];
            for (int i = 0; i < lines.length; i++) {
                lines[i] = in.readLine();
            }
            client.getOutputStream().write(reply(lines[1], client.getLocalPort()).getBytes(StandardCharsets.US_ASCII));
        }
        return null;
    }

    private static String reply(String command, int port) throws InterruptedException {
        Thread.sleep(command.equals("CLUSTER") ? 200 : 1);
        return switch (command) {
            case "CLUSTER" -> "*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$9\r\n127.0.0.1\r\n:" + port + "\r\n";
            case "GET" -> READS.incrementAndGet() % 1000 == 0 ? "-MOVED 0 127.0.0.1:" + port + "\r\n" : "$1\r\n1\r\n";
            default -> "+OK\r\n";
        };
    }
}
