import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Loads classes that use monitors and have each kind of attribute. After its cue it prints what reflection sees. */
public final class Reflected {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Mark {
        String value() default "plain";
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Use {
        int value() default 1;
    }

    /** Only descriptors name it. */
    static final class Stranger {}

    @Mark
    static sealed class Shop<@Use T extends Number> permits Branch {
        @Mark("field")
        static final String NAME = "shop";

        List<@Use(2) T> stock;

        Shop(int shelves) {}

        @Mark("method")
        synchronized <E extends Exception> @Use String sell(@Mark("parameter") final Runnable task) throws E {
            task.run();
            return NAME;
        }

        void sell(long count, String... titles) {}

        void sell(Stranger customer) {}

        static native void stockUp(double weight, int[][] sizes);

        class Till {
            Till(String größe) {}

            synchronized void open() {}
        }
    }

    static final class Branch extends Shop<Integer> {
        Branch(int shelves) {
            super(shelves);
        }
    }

    interface Greeter {
        default void greet(String whom) {
            synchronized (this) {
                notify();
            }
        }

        void leave(String when);
    }

    /** HotSpot adds a method of its own to this class, for the one that it lacks. */
    abstract static class Porter implements Greeter {
        static {
            System.out.println("Porter is initialised");
        }

        abstract void admit(int guests);

        synchronized void wave(boolean twice) {}
    }

    enum Size {
        SMALL(1);

        Size(int litres) {}

        synchronized void pour(float share) {}
    }

    record Sale<T>(@Use(3) @Mark String title, List<@Use T> items) {
        synchronized String describe(String prefix) {
            return prefix + title + items;
        }
    }

    static final class Unlinked {
        synchronized void rest(int hours) {}
    }

    private static final Object FROM_INITIALISER = new Object() {
        synchronized void tick(int times) {}
    };

    private Reflected() {}

    private static Object local(int seed) {
        class Local {
            synchronized int add(int more) {
                return seed + more;
            }
        }
        return new Local();
    }

    private static Object anonymous() {
        return new Object() {
            synchronized void tock(int times) {}
        };
    }

    public static void main(String[] args) throws Exception {
        Shop<Integer> shop = new Branch(1);
        Sale<String> sale = new Sale<>("title", List.of("item"));
        List<Class<?>> classes = new ArrayList<>(List.of(Shop.class, Greeter.class, Porter.class, Unlinked.class));
        Stream.of(shop.new Till("small"), Size.SMALL, sale, FROM_INITIALISER, local(1), anonymous())
                .forEach(instance -> classes.add(instance.getClass()));
        // This links it.
        Porter.class.getFields();
        Cue.await();
        System.gc();

        Cue.contend(task -> shop.<RuntimeException>sell(task));
        System.out.println(sale.describe("a ") + sale + sale.equals(new Sale<>("title", List.of())));
        Method findLoaded = ClassLoader.class.getDeclaredMethod("findLoadedClass", String.class);
        findLoaded.setAccessible(true);
        System.out.println("loaded: " + findLoaded.invoke(Reflected.class.getClassLoader(), "Reflected$Stranger"));
        classes.stream().flatMap(Reflected::describe).forEach(System.out::println);
    }

    private static Stream<String> describe(Class<?> type) {
        String own = line(type.toGenericString(), type.getSimpleName(), type.getCanonicalName(), type.getAnnotations(),
                type.isAnonymousClass(), type.isLocalClass(), type.getEnclosingClass(), type.getEnclosingMethod(),
                type.getDeclaringClass(), type.getDeclaredClasses(), type.getNestHost(), type.getPermittedSubclasses(),
                type.getAnnotatedSuperclass(), type.getAnnotatedInterfaces(),
                Stream.of(type.getTypeParameters()).map(each -> each.getAnnotations()).toArray());
        Stream<String> fields = Stream.of(type.getDeclaredFields())
                .map(field -> line(field.toGenericString(), field.getAnnotations(), field.getAnnotatedType()));
        Stream<String> components = Stream.ofNullable(type.getRecordComponents()).flatMap(Stream::of)
                .map(each -> line(each, each.getAnnotations(), each.getAnnotatedType(), each.getAccessor()));
        Stream<String> methods = Stream.<Executable[]>of(type.getDeclaredMethods(), type.getDeclaredConstructors())
                .flatMap(Stream::of)
                .map(each -> line(each.toGenericString(), each.getAnnotations(), each.getAnnotatedReturnType(),
                        Stream.of(each.getParameters()).map(Reflected::describe).toArray()))
                .sorted();
        return Stream.of(Stream.of(own), fields, components, methods).flatMap(lines -> lines);
    }

    private static String describe(Parameter parameter) {
        return line(parameter.getName().chars().allMatch(c -> c < 128) ? parameter.getName() : parameter.getName().hashCode(),
                parameter.isNamePresent(), parameter.getModifiers(), parameter.getAnnotations(), parameter.getAnnotatedType());
    }

    private static String line(Object... parts) {
        return Arrays.deepToString(parts);
    }
}
