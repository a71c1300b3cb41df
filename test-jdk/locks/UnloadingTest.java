/*
 * @test
 * @summary Classes that are unloaded or redefined keep their names, and lend them to no other
 * @library /lib
 * @build Check Contender Duel Json Threads Tool Trace
 * @run main UnloadingTest
 */

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

public class UnloadingTest {
    private static final int CLASSES = 12;

    public static void main(String[] args) throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", Program.class.getName());
        manifest.getMainAttributes().putValue("Can-Redefine-Classes", "true");
        new JarOutputStream(Files.newOutputStream(Path.of("agent.jar")), manifest).close();

        for (String collector : new String[] {"-XX:+UseG1GC", "-XX:+UseZGC"}) {
            new Tool(Tool.traced("file=unloading.evt", collector, "-javaagent:agent.jar", Program.class)).finish().succeeded();
            Trace.Report report = new Trace("unloading.evt").by("lock-class,method,owner-method");
            for (int i = 0; i < CLASSES; i++) {
                String name = "Plugin" + i + "Class";
                report.checkDuel(name, name + ".run", name + ".run");
                Check.equal(2L, report.row(name, name, name).count());
            }
        }
    }

    public static final class Program {
        private static Instrumentation instrumentation;

        private Program() {}

        public static void premain(String options, Instrumentation given) {
            instrumentation = given;
        }

        public static void main(String[] args) throws Exception {
            for (int i = 0; i < CLASSES; i++) {
                WeakReference<Class<?>> plugin = contendIn("Plugin" + i + "Class");
                while (!plugin.refersTo(null)) {
                    System.gc();
                }
            }
        }

        /** The second owner's method is redefined while it is on the stack. */
        private static WeakReference<Class<?>> contendIn(String name) throws Exception {
            Class<?> plugin = new ClassLoader() {
                Class<?> define(byte[] bytes) {
                    return defineClass(name, bytes, 0, bytes.length);
                }
            }.define(plugin(name, 0));
            Object lock = plugin.getConstructor().newInstance();
            Check.Action redefine = () -> {
                Duel.hold();
                instrumentation.redefineClasses(new ClassDefinition(plugin, plugin(name, 5)));
            };
            for (Check.Action inside : new Check.Action[] {Duel::hold, redefine}) {
                Duel.run(Thread.ofPlatform(), () -> run(lock, inside), () -> run(lock, () -> {}));
            }
            return new WeakReference<>(plugin);
        }

        private static void run(Object plugin, Check.Action inside) throws Exception {
            plugin.getClass().getMethod("run", Check.Action.class).invoke(plugin, inside);
        }

        /** A class with the method {@code synchronized void run(Check.Action)}. */
        private static byte[] plugin(String name, int padding) {
            ClassDesc action = ClassDesc.of(Check.Action.class.getName());
            return ClassFile.of().build(ClassDesc.of(name), type -> type
                    .withMethodBody(ConstantDescs.INIT_NAME, ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC, code -> code
                            .aload(0).invokespecial(ConstantDescs.CD_Object, ConstantDescs.INIT_NAME, ConstantDescs.MTD_void).return_())
                    .withMethodBody("run", ConstantDescs.MTD_void.insertParameterTypes(0, action),
                            ClassFile.ACC_PUBLIC | ClassFile.ACC_SYNCHRONIZED, code -> {
                                for (int i = 0; i < padding; i++) {
                                    code.nop();
                                }
                                code.aload(1).invokeinterface(action, "run", ConstantDescs.MTD_void).return_();
                            }));
        }
    }
}
