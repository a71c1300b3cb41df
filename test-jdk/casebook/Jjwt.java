import io.jsonwebtoken.Jwts;
import java.nio.file.Path;
import javax.crypto.SecretKey;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Signs and checks a token for each request, under the class loader of an embedded Tomcat, which has no connector. */
public final class Jjwt {
    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        Context application = tomcat.addContext("", Path.of("").toAbsolutePath().toString());
        tomcat.start();
        Thread.currentThread().setContextClassLoader(application.getLoader().getClassLoader());
        SecretKey key = Jwts.SIG.HS256.key().build();
        try {
            Load.run(() -> {
                String token = Jwts.builder().subject("customer").signWith(key).compact();
                Load.expect("customer", Jwts.parser().verifyWith(key).build().parseSignedClaims(token).getPayload().getSubject());
            });
        } finally {
            tomcat.stop();
        }
    }
}
