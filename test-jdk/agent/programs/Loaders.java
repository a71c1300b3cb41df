import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** Runs a plug-in under class loaders that pass little on, and prints what each was asked for. It runs on Java 17. */
public final class Loaders {
    /** Its thread {@code waiter} is blocked by {@code hold}. */
    public static final class Plugin implements Runnable {
        private boolean isHeld;

        @Override
        public void run() {
            synchronized (this) {
                notifyAll();
                isHeld = !isHeld;
                if (isHeld) {
                    hold();
                }
            }
        }

        private void hold() {
            Thread waiter = new Thread(this, "waiter");
            waiter.start();
            while (!"BLOCKED".equals(waiter.getState().name())) {
                Thread.yield();
            }
            for (long start = System.nanoTime(); System.nanoTime() - start < 50_000_000; ) {
                Thread.yield();
            }
        }
    }

    /** Overrides the method that the JDK's calls, and passes on only {@code java.lang}. */
    private static class Strict extends ClassLoader {
        final List<String> asked = new ArrayList<>();

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            asked.add(name);
            if (name.matches("java\\.lang\\.[^.]+")) {
                return Class.forName(name, false, null);
            } else if (!name.equals("Loaders$Plugin")) {
                throw new ClassNotFoundException(name);
            }
            try (InputStream in = Loaders.class.getResourceAsStream(name + ".class")) {
                byte[] code = in.readAllBytes();
                return defineClass(name, code, 0, code.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    /** Overrides the method that the JVM calls. */
    private static final class Direct extends Strict {
        @Override
        public synchronized Class<?> loadClass(String name) throws ClassNotFoundException {
            return loadClass(name, false);
        }
    }

    private Loaders() {}

    /** With an argument, the plug-ins are loaded and then wait for their cue. */
    public static void main(String[] args) throws Exception {
        List<Strict> loaders = List.of(new Strict(), new Direct());
        List<Runnable> plugins = new ArrayList<>();
        for (Strict loader : loaders) {
            plugins.add((Runnable) loader.loadClass("Loaders$Plugin").getConstructor().newInstance());
        }
        if (args.length > 0) {
            Cue.await();
        }
        plugins.forEach(Runnable::run);
        loaders.forEach(loader -> System.out.println(loader.asked.stream().sorted().toList()));
    }
}
