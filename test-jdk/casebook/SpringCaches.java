import java.util.List;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;

/** Looks caches up by name, as each call of a {@code @Cacheable} method does. Some names share a bin of the manager's map. */
public final class SpringCaches {
    private static final List<String> NAMES =
            List.of("branches", "experiments", "users", "roles", "orders", "prices", "products", "regions", "rates", "settings");

    public static void main(String[] args) throws Exception {
        CacheManager caches = new CaffeineCacheManager();
        Load.run(() -> {
            for (String name : NAMES) {
                Load.expect(name, caches.getCache(name).get(1, () -> name));
            }
        });
    }
}
