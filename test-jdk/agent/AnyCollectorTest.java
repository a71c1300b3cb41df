/** Under each of HotSpot's collectors, a hot loop has its samples and garbage is not live. */
public class AnyCollectorTest {
    public static void main(String[] args) throws Exception {
        if (!Tested.isOpenJ9()) {
            AnyCollector.checkLoops();
            AnyCollector.checkGarbage();
        }
    }
}
