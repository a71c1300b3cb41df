import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** {@code evtrace record --pid} on a bare runtime, and as root on one of another user or in a container. */
public class AttachStrangersTest {
    private static final String AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups ";

    /** Makes a root of its own in $1, with $0 as /app. What follows has to provide a /tmp. */
    private static final String ROOT = """
            set -e
            mount -t tmpfs -o mode=755 none "$1"
            cd "$1"
            mkdir app proc old var
            for folder in bin dev etc lib lib64 sbin usr; do
              if [ -d /$folder ]; then mkdir $folder && mount --rbind /$folder $folder; fi
            done
            mount --bind "$0" app
            mount -t proc none proc
            """;

    /** Has a runtime with only java.base, and the program. All users can read it. */
    private static Path home;

    public static void main(String[] args) throws Exception {
        Attaching.killChildrenAtExit();
        home = Files.createTempDirectory(Path.of("/var/tmp"), "strangers");
        try {
            Tool.run("jlink", "--add-modules", "java.base", "--output", home.resolve("jre")).succeeded();
            // A downloaded JDK may bring its own C library, which neither such a runtime nor another user can reach.
            if (new Tool(List.of(home.resolve("jre/bin/java").toString(), "-version")).finish().err().contains("GLIBC_")) {
                System.out.println("Skipped: this JDK needs a newer C library than the system has");
                return;
            }
            Attaching.run("sh", "-c", "cp \"$0\"/Server*.class \"$1\"", System.getProperty("java.class.path"), home);
            Path jcmd = Files.writeString(home.resolve("jre/bin/jcmd"), "#!/bin/sh\ntouch " + home.resolve("ran"));
            Attaching.run("chmod", "-R", "a+rx", home);
            bareRuntime();
            if (new Tool(List.of("sh", "-c", "unshare -m -p -f " + AS_NOBODY + "true")).finish().status() == 0) {
                otherUser();
                container();
                containerInMemory();
            } else {
                System.out.println("Skipped: other users and containers need root");
            }
            Check.that(!Files.exists(home.resolve("ran")), jcmd + " has been run");
        } finally {
            Attaching.run("rm", "-rf", home);
        }
    }

    private static void bareRuntime() throws Exception {
        Tool server = new Tool(List.of("sh", "-c", "exec " + java(home))).awaitOutput();
        Attaching.record(server.process.pid(), "jre.evt").succeeded();
        Attaching.checkRecorded("jre.evt");
        Attaching.end(server);
    }

    private static void otherUser() throws Exception {
        Tool server = new Tool(List.of("sh", "-c", "cd /; exec " + AS_NOBODY + java(home))).awaitOutput();
        long pid = server.process.pid();
        Path victim = Files.createDirectory(Path.of("victim")).toAbsolutePath();
        if (!Tested.isOpenJ9()) {
            for (String name : List.of("/tmp/.attach_pid" + pid, "/tmp/.java_pid" + pid)) {
                Attaching.run("sh", "-c", AS_NOBODY + "ln -s \"$0\" \"$1\"", victim.resolve("made"), name);
                Tool.Result result = Attaching.record(pid, "user.evt");
                Files.delete(Path.of(name));
                Attaching.checkRefused(result, name);
            }
        }
        Files.createSymbolicLink(Path.of("link.evt"), victim.resolve("made"));
        Files.createSymbolicLink(Path.of("folder"), victim);
        Attaching.checkRefused(Attaching.record(pid, "link.evt"), "no link is followed");
        Attaching.checkRefused(Attaching.record(pid, "folder/made"), "no link is followed");
        Check.equal(List.of(), Attaching.names(victim));

        Attaching.record(pid, "user.evt").succeeded();
        Attaching.checkRecorded("user.evt");
        Check.equal(0, Files.getAttribute(Path.of("user.evt"), "unix:uid"));

        byte[] first = Files.readAllBytes(Path.of("user.evt"));
        Attaching.checkRefused(Tool.run("evtrace", "record", "--pid", pid, "--events", "lokcs", "-o", "user.evt"), "lokcs");
        Check.that(Arrays.equals(first, Files.readAllBytes(Path.of("user.evt"))), "a refusal has cost the earlier trace");
        Attaching.record(pid, "user.evt").succeeded();
        Check.that(Arrays.equals(first, Files.readAllBytes(Path.of("user.evt.0"))), "the earlier trace is not kept");
        Attaching.end(server);
    }

    /** Its /tmp is a link to a name that we have too, and it is killed while it records. */
    private static void container() throws Exception {
        Path decoy = Files.createDirectory(home.resolve("decoy"));
        Path tmp = Files.createDirectory(Path.of("tmp")).toAbsolutePath();
        Attaching.run("chmod", "1777", decoy, tmp);
        Tool container = contain("mkdir -p ./%1$s; mount --bind '%2$s' ./%1$s; ln -s %1$s tmp; pivot_root . old; umount -l old; exec %3$s"
                .formatted(decoy, tmp, AS_NOBODY));
        ProcessHandle jvm = container.process.children().findAny().orElseThrow();
        List<String> before = Attaching.names(tmp);
        for (String file : List.of("first.evt", "second.evt")) {
            Attaching.record(jvm.pid(), file).succeeded();
            Attaching.checkRecorded(file);
        }
        TopTest.awaitFindings(jvm.pid());
        Check.equal(1L, Attaching.agents(jvm.pid()));
        Files.deleteIfExists(tmp.resolve(".java_pid1"));

        Tool recorder = Attaching.startRecording(jvm.pid(), "killed.evt");
        Path stage = Attaching.names(tmp).stream().map(tmp::resolve).filter(it -> Files.exists(it.resolve("trace.evt"))).findAny().orElseThrow();
        Check.equal(65534, Files.getAttribute(stage, "unix:uid"));
        Check.eventually(() -> hasBlame(stage.resolve("trace.evt")));
        // A link in the place of the trace brings nothing else out.
        Files.delete(stage.resolve("trace.evt"));
        Files.createSymbolicLink(stage.resolve("trace.evt"), Path.of("/etc/passwd"));
        jvm.destroyForcibly();
        Check.contains(recorder.finish().succeeded().out(), "has ended");
        Attaching.checkRecorded("killed.evt");
        Check.equal("ready\n", container.finish().out());
        Check.equal(before, Attaching.names(tmp));
        Check.equal(List.of(), Attaching.names(decoy));
    }

    /** Its files end with it, and no library can be loaded from its /tmp. */
    private static void containerInMemory() throws Exception {
        Tool container = contain("mkdir tmp var/tmp; mount -t tmpfs -o noexec none tmp; exec chroot . ");
        long pid = container.process.children().findAny().orElseThrow().pid();
        Attaching.record(pid, "before.evt").succeeded();
        Check.equal(List.of(), Attaching.names(Path.of("/proc/" + pid + "/root/var/tmp")));
        Tool recorder = Attaching.startRecording(pid, "memory.evt");
        Threads.sleep(500);
        Attaching.end(container);
        Check.contains(recorder.finish().succeeded().out(), "only its newest");
        Attaching.checkRecorded("memory.evt");
        Check.that(!new Trace("memory.evt").by("thread").truncated(), "its end is missing");
    }

    private static boolean hasBlame(Path trace) {
        try {
            return Tool.run("evtrace", "report", trace).out().contains("underMonitor");
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    private static Tool contain(String script) throws Exception {
        List<String> command = new ArrayList<>(List.of("unshare", "--mount", "--pid", "--ipc", "--net", "--kill-child", "sh", "-c"));
        command.add("ip link set lo up\n" + ROOT + script + java(Path.of("/app")));
        command.addAll(List.of(home.toString(), Files.createTempDirectory(Path.of(""), "root").toAbsolutePath().toString()));
        Tool container = new Tool(command).awaitOutput();
        if (!container.process.isAlive()) {
            throw new AssertionError(container.finish());
        }
        return container;
    }

    private static String java(Path home) {
        return home.resolve("jre/bin/java") + " -cp " + home + " Server";
    }
}
