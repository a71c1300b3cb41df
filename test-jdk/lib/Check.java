import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;

/** Assertions. */
public final class Check {
    /** Code that may throw. */
    public interface Action {
        void run() throws Exception;
    }

    private Check() {}

    public static void that(boolean condition, Object context) {
        if (!condition) {
            throw new AssertionError(String.valueOf(context));
        }
    }

    public static void equal(Object expected, Object actual) {
        that(Objects.equals(expected, actual), "expected " + expected + ", but got " + actual);
    }

    public static void between(long least, long actual, long most, Object context) {
        that(least <= actual && actual <= most, actual + " is not between " + least + " and " + most + ": " + context);
    }

    public static void near(double expected, double actual, double tolerance, Object context) {
        that(
                Math.abs(actual - expected) <= tolerance,
                actual + " is not within " + tolerance + " of " + expected + ": " + context);
    }

    public static void contains(String text, String part) {
        that(text.contains(part), "no \"" + part + "\" in:\n" + text);
    }

    /** Returns the message of the exception that the action must throw. */
    public static String fails(Class<? extends Throwable> type, Action action) {
        try {
            action.run();
        } catch (Throwable thrown) {
            if (!type.isInstance(thrown)) {
                throw new AssertionError("expected " + type, thrown);
            }
            return String.valueOf(thrown.getMessage());
        }
        throw new AssertionError("expected " + type);
    }

    /** Waits for a condition. If it never holds, jtreg's timeout fails the test. */
    public static void eventually(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            Threads.sleep(1);
        }
    }

    /** The place of the line in the running test's source that ends in {@code // marker}, as {@code File.java:12}. */
    public static String lineOf(String marker) {
        try {
            Path source = Path.of(System.getProperty("test.file"));
            List<String> lines = Files.readAllLines(source);
            for (int i = 0; i < lines.size(); i++) {
                if (lines.get(i).endsWith("// " + marker)) {
                    return source.getFileName() + ":" + (i + 1);
                }
            }
            throw new AssertionError("no line is marked " + marker);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
