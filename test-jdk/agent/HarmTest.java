import java.util.List;

/** A program does not notice the hooks: not at the end of its stack, nor on its heap, nor in its class loaders. */
public class HarmTest {
    public static void main(String[] args) throws Exception {
        String plain = Tool.run("java", "-Xint", Loaders.class).succeeded().out();
        Check.equal(plain, Tested.run("file=started.evt", "-Xint", Loaders.class).succeeded().out());
        Attached.checkWoven("started.evt", "Loaders$Plugin.run");

        List<String> late = Tool.command("java", "-Xint", Loaders.class, "late");
        Check.equal(Attached.without(late).out(), Attached.with("attached.evt", late).out());
        Attached.checkWoven("attached.evt", "Loaders$Plugin.run");

        Tested.run("file=stopped.evt", "-Xint", Stopped.class).succeeded();
        Harm.checkLimits(Tested.isOpenJ9());
    }
}
