import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;

/** Has many classes that need hooks, and between them some that cannot be retransformed. */
public final class Crowded extends ClassLoader {
    public static class Sound {
        public synchronized void work() {}
    }

    public static class Failed {
        static {
            Integer.parseInt("no number");
        }

        public synchronized void work() {}
    }

    /** Its loader cannot find the class that the verifier asks for. */
    public static class Unlinkable {
        public synchronized Sound work() {
            return new Sound() {};
        }
    }

    /** Another agent spoils its retransformations. */
    public static class Guarded {
        public synchronized void work() {}
    }

    public static void premain(String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> loaded, ProtectionDomain domain, byte[] bytes) {
                return loaded != null && name.equals("Crowded$Guarded") ? new byte[10] : null;
            }
        }, true);
    }

    private Crowded() {
        super(null);
    }

    private static Class<?> copy(String name) throws Exception {
        try (InputStream file = Crowded.class.getResourceAsStream("Crowded$" + name + ".class")) {
            byte[] bytes = file.readAllBytes();
            return new Crowded().defineClass(null, bytes, 0, bytes.length);
        }
    }

    private static synchronized void underMonitor(Runnable task) {
        task.run();
    }

    public static void main(String[] args) throws Exception {
        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            for (int j = 0; j < 10; j++) {
                kept.add(copy("Sound").getConstructor().newInstance());
            }
            kept.add(copy("Guarded").getConstructor().newInstance());
            kept.add(copy("Unlinkable"));
            Class<?> failed = copy("Failed");
            try {
                failed.getConstructor().newInstance();
            } catch (ExceptionInInitializerError e) {
                kept.add(failed);
            }
        }
        Cue.await();
        Cue.contend(Crowded::underMonitor);
        System.out.println(kept.size());
    }
}
