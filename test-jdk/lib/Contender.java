/** A program for child JVMs: one duel on a monitor, and then the ending that its argument names. */
public final class Contender {
    private static final Object LOCK = new Contender();

    private Contender() {}

    public static void main(String[] args) throws Exception {
        duel();
        System.out.println("contended");
        switch (args.length == 0 ? "return" : args[0]) {
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "linger" -> Thread.sleep(Long.MAX_VALUE);
            default -> {}
        }
    }

    public static void duel() throws Exception {
        Duel.run(Thread.ofPlatform(), Contender::own, Contender::own);
    }

    public static void check(Trace trace) throws Exception {
        trace.by("lock-class,owner-method").checkDuel("Contender", "Contender.own");
    }

    private static void own() throws Exception {
        synchronized (LOCK) {
            Duel.hold();
        }
    }
}
