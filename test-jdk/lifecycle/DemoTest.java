/*
 * @test
 * @summary The demo's report points at its bug
 * @library /lib /workloads
 * @build Check Contender Duel Json Threads Tool Trace
 * @build Shop
 * @run main DemoTest
 */
// @runs-on openj9 -XX:-EnableEventTracing

public class DemoTest {
    public static void main(String[] args) throws Exception {
        new Tool(Tool.traced("file=shop.evt", Shop.class)).finish().succeeded();
        Trace.Row worst = new Trace("shop.evt").by("method,owner-method").rows().getFirst();
        Check.that(worst.matches("PriceCache.price", "PriceCache.refresh"), worst);
    }
}
