import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.time.Duration;
import java.util.function.Predicate;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.util.Timeout;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;
import org.h2.jdbcx.JdbcDataSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** The real libraries whose pools need no setting. Their servers are in this process. */
final class Libraries {
    private static final String DATABASE = "jdbc:h2:mem:pools;DB_CLOSE_DELAY=-1";
    private static final InetAddress HOST = InetAddress.getLoopbackAddress();

    private Libraries() {}

    private static Lender.Loan loan(AutoCloseable giveBack, AutoCloseable discard) {
        return new Lender.Loan() {
            @Override
            public void giveBack() throws Exception {
                giveBack.close();
            }

            @Override
            public void discard() throws Exception {
                discard.close();
            }
        };
    }

    static final class Hikari implements Lender {
        private final HikariDataSource source = new HikariDataSource();

        Hikari(Terms terms) {
            JdbcDataSource database = new JdbcDataSource();
            database.setURL(DATABASE);
            Class<?>[] type = {javax.sql.DataSource.class};
            source.setDataSource((javax.sql.DataSource) java.lang.reflect.Proxy.newProxyInstance(
                    Libraries.class.getClassLoader(), type, (proxy, method, arguments) -> {
                        if (method.getName().equals("getConnection")) {
                            terms.create();
                        }
                        return method.invoke(database, arguments);
                    }));
            source.setMaximumPoolSize(terms.size());
            // It replaces an evicted connection only up to this number.
            source.setMinimumIdle(terms.creationMillis() > 0 ? 0 : terms.size());
            source.setConnectionTimeout(terms.timeoutMillis());
        }

        @Override
        public Loan borrow() throws Exception {
            Connection connection = source.getConnection();
            return loan(connection, () -> source.evictConnection(connection));
        }
    }

    static final class Commons implements Lender {
        private final GenericObjectPool<Object> pool;

        Commons(Terms terms) {
            pool = new GenericObjectPool<>(new BasePooledObjectFactory<>() {
                @Override
                public Object create() {
                    terms.create();
                    return new Object();
                }

                @Override
                public PooledObject<Object> wrap(Object made) {
                    return new DefaultPooledObject<>(made);
                }
            });
            pool.setMaxTotal(terms.size());
            pool.setMaxWait(Duration.ofMillis(terms.timeoutMillis()));
        }

        @Override
        public Loan borrow() throws Exception {
            Object item = pool.borrowObject();
            return loan(() -> pool.returnObject(item), () -> pool.invalidateObject(item));
        }
    }

    static final class Keyed implements Lender {
        private final GenericKeyedObjectPool<String, Object> pool;

        Keyed(Terms terms) {
            pool = new GenericKeyedObjectPool<>(new BaseKeyedPooledObjectFactory<>() {
                @Override
                public Object create(String key) {
                    terms.create();
                    return new Object();
                }

                @Override
                public PooledObject<Object> wrap(Object made) {
                    return new DefaultPooledObject<>(made);
                }
            });
            pool.setMaxTotalPerKey(terms.size());
            pool.setMaxWait(Duration.ofMillis(terms.timeoutMillis()));
        }

        @Override
        public Loan borrow() throws Exception {
            Object item = pool.borrowObject("key");
            return loan(() -> pool.returnObject("key", item), () -> pool.invalidateObject("key", item));
        }
    }

    static final class Dbcp implements Lender {
        private final BasicDataSource source = new BasicDataSource();

        Dbcp(Terms terms) {
            source.setDriver(new org.h2.Driver());
            source.setUrl(DATABASE);
            source.setMaxTotal(terms.size());
            source.setMaxWait(Duration.ofMillis(terms.timeoutMillis()));
        }

        @Override
        public Loan borrow() throws Exception {
            Connection connection = source.getConnection();
            return loan(connection, () -> source.invalidateConnection(connection));
        }
    }

    static final class Redis implements Lender {
        private final JedisPool pool;

        Redis(Terms terms) throws IOException {
            JedisPoolConfig config = new JedisPoolConfig();
            config.setMaxTotal(terms.size());
            config.setMaxWait(Duration.ofMillis(terms.timeoutMillis()));
            pool = new JedisPool(config, HOST.getHostAddress(), serve(line -> line.startsWith("*"), "+OK\r\n"), 60_000);
        }

        @Override
        public Loan borrow() {
            Jedis jedis = pool.getResource();
            return loan(jedis, () -> pool.returnBrokenResource(jedis));
        }
    }

    /** A response holds its connection until its body is read. */
    static final class Http4 implements Lender {
        private final CloseableHttpClient client;
        private final String url = serveHttp();

        Http4(Terms terms) throws IOException {
            client = HttpClients.custom()
                    .setMaxConnPerRoute(terms.size())
                    .setDefaultRequestConfig(RequestConfig.custom().setConnectionRequestTimeout(terms.timeoutMillis()).build())
                    .build();
        }

        @Override
        public Loan borrow() throws IOException {
            CloseableHttpResponse response = client.execute(new HttpGet(url));
            return loan(() -> EntityUtils.consume(response.getEntity()), response);
        }
    }

    static final class Http5 implements Lender {
        private final org.apache.hc.client5.http.impl.classic.CloseableHttpClient client;
        private final String url = serveHttp();

        Http5(Terms terms) throws IOException {
            var config = org.apache.hc.client5.http.config.RequestConfig.custom()
                    .setConnectionRequestTimeout(Timeout.ofMilliseconds(terms.timeoutMillis()));
            client = org.apache.hc.client5.http.impl.classic.HttpClients.custom()
                    .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create().setMaxConnPerRoute(terms.size()).build())
                    .setDefaultRequestConfig(config.build())
                    .disableAutomaticRetries()
                    .build();
        }

        @Override
        public Loan borrow() throws IOException {
            var response = client.executeOpen(null, new org.apache.hc.client5.http.classic.methods.HttpGet(url), null);
            return loan(() -> org.apache.hc.core5.http.io.entity.EntityUtils.consume(response.getEntity()), response);
        }
    }

    private static String serveHttp() throws IOException {
        return "http://localhost:" + serve(String::isEmpty, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
    }

    /** Starts a server that gives the answer to each line that passes the test. Returns its port. */
    private static int serve(Predicate<String> isRequest, String answer) throws IOException {
        ServerSocket server = new ServerSocket(0, 0, HOST);
        Borrowers.start("server", () -> {
            while (true) {
                Socket client = server.accept();
                Borrowers.start("server", () -> {
                    try (client) {
                        var lines = new BufferedReader(new InputStreamReader(client.getInputStream(), StandardCharsets.US_ASCII));
                        for (String line; (line = lines.readLine()) != null; ) {
                            if (isRequest.test(line)) {
                                client.getOutputStream().write(answer.getBytes(StandardCharsets.US_ASCII));
                            }
                        }
                    } catch (IOException hungUp) {
                        // A connection that is discarded may be reset.
                    }
                });
            }
        });
        return server.getLocalPort();
    }
}
