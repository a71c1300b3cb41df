import java.util.List;

/** Method samples follow the split that the program measures itself, and compilations are listed. */
public class ProfilesTest {
    public static void main(String[] args) throws Exception {
        // Interpreted code polls everywhere, so its samples have no bias.
        String printed = Tested.run("events=methods,method-interval=1ms,file=methods.evt", "-Xint", Split.class).succeeded().out();
        Profile profile = Profile.of(new Trace("methods.evt"), "methods", "method");
        double samples = profile.sum("total_samples", "Split.all");
        List<String> methods = List.of("Split.seventy", "Split.twenty", "Split.ten");
        for (int i = 0; i < methods.size(); i++) {
            // The interpreter does not always take as long for each turn of the three loops.
            double share = Double.parseDouble(printed.lines().toList().get(i).split(" ")[1]);
            // 4.6 standard errors of the largest share.
            Check.near(share, profile.sum("samples", methods.get(i)) / samples, 2.1 / Math.sqrt(samples), printed + profile);
        }
        Check.that(samples > 1000, profile);

        Tested.run("events=compiler,file=compiler.evt", Duels.class, 100_000);
        Profile compilations = Profile.of(new Trace("compiler.evt"), "compiler", "method");
        Check.that(compilations.sum("count", "Duels.") > 0, compilations);
        Check.equal(Tested.isOpenJ9(), compilations.sum("time_ns") > 0);
    }
}
