/** The agent's threads leave the JVM as it ends. HotSpot would wait 0.3 s for any that stays in native code. */
public class ExitTest {
    public static void main(String[] args) throws Exception {
        if (Tested.isOpenJ9()) {
            return;
        }
        // On a busy machine, the JVM may go on before a thread has had a core. The main thread detaches too.
        long most = 0;
        for (int run = 0; run < 5 && most < 4; run++) {
            String log = Tested.run("events=locks+steps,file=exit.evt", "-Xlog:os+thread", "-version").succeeded().out();
            most = Math.max(most, log.lines().filter(line -> line.contains("JavaThread detaching")).count());
        }
        Check.equal(4L, most);
    }
}
