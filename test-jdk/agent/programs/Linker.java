import java.io.IOException;
import java.io.ObjectStreamClass;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Hashtable;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * Links every class of some modules of the JDK, and of the jars in a folder, and prints what a program can
 * see of them. That must be the same with the agent and without.
 */
public final class Linker {
    private Linker() {}

    public static void main(String[] args) throws Exception {
        List<String> names = new ArrayList<>();
        for (String module : List.of("java.base", "java.logging", "java.management")) {
            addClasses(FileSystems.getFileSystem(URI.create("jrt:/")).getPath("modules", module), names);
        }
        List<URL> jars = new ArrayList<>();
        try (Stream<Path> files = Files.list(Path.of(args[0]))) {
            for (Path jar : files.sorted().toList()) {
                jars.add(jar.toUri().toURL());
                try (FileSystem zip = FileSystems.newFileSystem(jar)) {
                    addClasses(zip.getPath("/"), names);
                }
            }
        }
        try (URLClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new))) {
            names.forEach(name -> System.out.println(name + " " + link(name, loader)));
        }
        System.out.println(ObjectStreamClass.lookup(Hashtable.class).getSerialVersionUID());
        printTrace(new ReentrantLock()::unlock);
        printTrace(new Object()::notify);
        printTrace(() -> new Object().wait());
    }

    private static void addClasses(Path root, List<String> names) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            files.map(file -> root.relativize(file).toString())
                    .filter(file -> file.endsWith(".class") && !file.contains("-"))
                    .sorted()
                    .forEach(file -> names.add(file.substring(0, file.length() - ".class".length()).replace('/', '.')));
        }
    }

    /** Asking for a class's members links it, and so verifies it. */
    private static String link(String name, ClassLoader loader) {
        try {
            Class<?> type = Class.forName(name, false, loader);
            return Stream.of(type.getDeclaredMethods()).mapToInt(method -> method.toString().hashCode()).sum() + " linked";
        } catch (ClassNotFoundException | LinkageError e) {
            return e instanceof VerifyError ? e.toString() : e.getClass().getName();
        }
    }

    private static void printTrace(AutoCloseable failing) {
        try {
            failing.close();
        } catch (Exception e) {
            e.printStackTrace(System.out);
        }
    }
}
