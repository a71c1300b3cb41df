import java.nio.file.Files;
import java.util.List;

/** Pools whose classes are in use get their hooks at an attach, and what they lent before is blamed too. */
public class AttachPoolsTest {
    public static void main(String[] args) throws Exception {
        List<String> pools = List.of("hikari", "commons", "http4", "http5", "monitored");
        Tool program = new Tool(Tool.command("java", PoolScenes.arguments(pools, "-Dattach=true"))).awaitOutput();
        try {
            // The second recording names a pool when the other classes have their hooks already.
            for (String request : List.of("start,file=first.evt", "stop", "start,file=attached.evt," + PoolScenes.POOLS)) {
                Files.writeString(Attached.REQUEST, request);
                Tool.run("jcmd", program.process.pid(), "JVMTI.agent_load", Tool.agentLibrary(), "@" + Attached.REQUEST).succeeded();
            }
            program.process.getOutputStream().close();
            Tool.Result result = program.finish();
            // The JVM warns of an agent that is attached, and the agent of the named pools that this run does not use.
            PoolScenes scenes = new PoolScenes("attached.evt", new Tool.Result(result.status(), result.out(), ""));
            scenes.checkShare("hikari early", "Borrowers.inherit", 1);
            scenes.check(pools);
        } finally {
            program.process.destroyForcibly();
        }
    }
}
