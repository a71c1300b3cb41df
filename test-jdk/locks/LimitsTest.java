/*
 * @test
 * @summary The hooks leave no lock held and no wait open at the end of the stack, and allocate nothing
 * @library /lib /workloads
 * @build Check Harm Limits Threads Tool
 * @run main LimitsTest
 */
// @runs-on openj9

public class LimitsTest {
    public static void main(String[] args) throws Exception {
        Harm.checkLimits(Tool.OPENJ9);
    }
}
