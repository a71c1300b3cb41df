import java.util.concurrent.ThreadLocalRandom;
import org.springframework.util.MimeTypeUtils;

/** Parses the headers of uploads. Each has a boundary of its own, so they fill the cache of parsed types. */
public final class SpringMime {
    public static void main(String[] args) throws Exception {
        Load.run(() -> {
            String upload = "multipart/form-data; boundary=" + Long.toHexString(ThreadLocalRandom.current().nextLong());
            Load.expect("form-data", MimeTypeUtils.parseMimeType(upload).getSubtype());
            Load.expect("json", MimeTypeUtils.parseMimeType("application/json").getSubtype());
        });
    }
}
