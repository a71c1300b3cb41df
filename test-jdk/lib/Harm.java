import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Runs {@code Limits} with a tracer and without. No number that it prints may be higher with one. */
public final class Harm {
    private Harm() {}

    public static void checkLimits(boolean isOpenJ9) throws Exception {
        if (isOpenJ9) {
            compare("stack", "", "-Xint");
            return;
        }
        compare("stack", "", "-Xint", "-XX:StackReservedPages=0");
        // StampedLock's own methods use the reserved stack, so the hooks of a contended one cannot stay out of that.
        compare("stack", "contended stamped", "-Xint", "-XX:-PrintWarnings");
        checkWaitsHaveEnded();
        compare("descent", "", "-Xbatch", "-XX:TieredStopAtLevel=1");
        compare("heap", "", "-Xint");
    }

    private static void checkWaitsHaveEnded() throws Exception {
        Set<String> open = new HashSet<>();
        int ended = 0;
        for (String event : Tool.run("evtrace", "print", "limits.evt").succeeded().out().split("\n")) {
            String[] words = event.split(" ");
            if (event.contains(" wait-begin ") && event.contains("thread=\"edge\"")) {
                open.add(words[2]);
            } else if (event.contains(" wait-end ") && open.remove(words[2])) {
                ended++;
            }
        }
        Check.that(open.isEmpty() && ended > 100, open + " are open, and " + ended + " have ended");
    }

    private static void compare(String limit, String exempt, String... options) throws Exception {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of("Limits", limit));
        List<String> plain = Tool.run("java", arguments.toArray()).succeeded().out().lines().toList();
        Tool tool = new Tool(Tool.traced("events=locks+waits,stackdepth=8,file=limits.evt", arguments.toArray()));
        List<String> traced = tool.finish().succeeded().out().lines().toList();
        Check.that(!plain.isEmpty() && plain.size() == traced.size(), traced);
        for (int i = 0; i < plain.size(); i++) {
            String[] without = plain.get(i).split(": "), with = traced.get(i).split(": ");
            boolean isExempt = with[0].equals(exempt);
            Check.that(isExempt || Long.parseLong(with[1]) <= Long.parseLong(without[1]),
                    with[0] + " with " + arguments + ":\n" + traced + ", but untraced\n" + plain);
        }
    }
}
