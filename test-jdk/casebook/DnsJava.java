import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.xbill.DNS.Lookup;
import org.xbill.DNS.Name;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;
import org.xbill.DNS.hosts.HostsFileParser;

/** Many lookups of an address. Each asks the hosts file first, which here has the answer. */
public final class DnsJava {
    public static void main(String[] args) throws Exception {
        Lookup.setDefaultHostsFileParser(new HostsFileParser(Files.writeString(Path.of("hosts"), "127.0.0.1 shop.test\n")));
        Name name = Name.fromString("shop.test.");
        // No query is due. One that came all the same would stay on this machine.
        try (DatagramSocket server = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            Lookup.setDefaultResolver(new SimpleResolver((InetSocketAddress) server.getLocalSocketAddress()));
            Load.run(() -> Load.expect(1, new Lookup(name, Type.A).run().length));
        }
    }
}
