package bench.workloads;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/** An embedded Tomcat on loopback, with a virtual thread for each request and for each of its clients. */
final class WebServer implements Workload {
    private static final byte[] REQUEST =
            "GET /greeting?name=world HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(StandardCharsets.US_ASCII);

    /** A response ends with the only closing brace in it. */
    private static final class Greeting extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.setContentType("application/json");
            response.getWriter()
                    .append("{\"greeting\": \"Hello, ")
                    .append(request.getParameter("name"))
                    .append("\"}");
        }
    }

    private final int port;

    WebServer() throws LifecycleException {
        Logger.getLogger("").setLevel(Level.SEVERE);
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", InetAddress.getLoopbackAddress().getHostAddress());
        connector.setProperty("useVirtualThreads", "true");
        connector.setProperty("maxKeepAliveRequests", "-1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "greeting", new Greeting()).addMapping("/greeting");
        tomcat.start();
        port = connector.getLocalPort();
    }

    @Override
    public int threads() {
        return 32;
    }

    @Override
    public Thread.Builder builder() {
        return Thread.ofVirtual();
    }

    @Override
    public void work(Runnable done) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            InputStream in = socket.getInputStream();
            byte[] response = new byte[1024];
            while (true) {
                socket.getOutputStream().write(REQUEST);
                for (int length = 0; length == 0 || response[length - 1] != '}'; ) {
                    if ((length = in.read(response)) < 0) {
                        throw new EOFException("the server has closed the connection");
                    }
                }
                done.run();
            }
        }
    }
}
