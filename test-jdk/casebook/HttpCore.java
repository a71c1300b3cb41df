import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.http.HttpClientConnection;
import org.apache.http.HttpHost;
import org.apache.http.impl.pool.BasicConnFactory;
import org.apache.http.impl.pool.BasicConnPool;
import org.apache.http.impl.pool.BasicPoolEntry;

/** A pool of connections that count as idle, so that each lease checks whether the server has closed one. */
public final class HttpCore {
    public static void main(String[] args) throws Exception {
        BasicConnPool pool = new BasicConnPool(host -> {
            HttpClientConnection connection = new BasicConnFactory().create(host);
            // This opens its streams, as a first request would.
            connection.flush();
            return connection;
        });
        pool.setDefaultMaxPerRoute(Load.THREADS);
        pool.setValidateAfterInactivity(1);
        // The connections stay in the server's backlog. The sleep stands for a request on one.
        try (ServerSocket server = new ServerSocket(0, 2 * Load.THREADS, InetAddress.getLoopbackAddress())) {
            HttpHost host = new HttpHost(server.getInetAddress().getHostAddress(), server.getLocalPort());
            Load.run(() -> {
                BasicPoolEntry connection = pool.lease(host, null).get();
                Thread.sleep(2);
                pool.release(connection, true);
            });
        }
    }
}
