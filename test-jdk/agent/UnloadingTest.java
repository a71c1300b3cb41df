/** Samples of classes that are unloaded at once do no harm, and keep their own names. */
public class UnloadingTest {
    public static void main(String[] args) throws Exception {
        // With this, OpenJ9 frees the ids of their methods, as it always did before 0.60.
        String option = Tested.isOpenJ9() ? "-XX:-KeepJNIIDs" : "-XX:+ClassUnloading";
        Tested.run("events=methods+compiler,method-interval=100us,file=churn.evt", option, Churning.class).succeeded();
        String stacks = new Trace("churn.evt").text("--event", "methods", "--by", "stack", "--format", "csv");
        for (String side : new String[] {"Left", "Right"}) {
            String own = "Churning$" + side + ".run", caller = "Churning." + side.toLowerCase();
            Check.contains(stacks, own);
            stacks.lines().filter(stack -> stack.contains(own)).forEach(stack -> Check.contains(stack, caller));
        }
    }
}
