import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;

/** Runs a program that waits for its {@link Cue}. */
final class Attached {
    /** Has the command for the agent, and then its answer. */
    static final Path REQUEST = Path.of("request").toAbsolutePath();

    private Attached() {}

    /** Packs the classes of the tests and their programs. */
    static String jar(String manifest) throws Exception {
        String classes = Path.of(Cue.class.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
        String[] options = {"-cfm", "programs.jar", Files.writeString(Path.of("manifest"), manifest).toString(), "-C", classes, "."};
        Check.equal(0, ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, options));
        return "programs.jar";
    }

    static Tool.Result without(List<String> command) throws Exception {
        return release(new Tool(command));
    }

    /** Starts a recording into {@code file} before the cue. It lasts until the program ends. */
    static Tool.Result with(String file, List<String> command) throws Exception {
        Tool program = new Tool(command).awaitOutput();
        try {
            // OpenJ9's jcmd passes no comma on.
            Files.writeString(REQUEST, "start,file=" + file);
            Tool.run("jcmd", program.process.pid(), "JVMTI.agent_load", Tool.agentLibrary(), "@" + REQUEST).succeeded();
            return release(program);
        } finally {
            program.process.destroyForcibly();
        }
    }

    private static Tool.Result release(Tool program) throws Exception {
        program.process.getOutputStream().close();
        return program.finish().succeeded();
    }

    /**
     * The hooks have seen the holds of these methods, which samples could have found too. Other holds may be sampled: the JVM's
     * threads for references are in methods that were running when the agent came.
     */
    static void checkWoven(String file, String... methods) throws Exception {
        for (String method : methods) {
            Trace.Report report = new Trace(file).within(method, "owner-method");
            Check.that(report.nanos(method) >= 50 * Threads.MILLIS && report.number("sampled_ns") == 0, method + " in " + report);
        }
    }
}
