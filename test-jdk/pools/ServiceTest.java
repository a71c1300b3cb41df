/*
 * @test
 * @summary On Tomcat with Spring, and with no setting, the report says which request waits for which
 * @library /lib
 * @build Check Json PoolScenes Threads Tool Trace
 * @run main ServiceTest
 */
// @runs-on agent

import java.nio.file.Path;

public class ServiceTest {
    public static void main(String[] args) throws Exception {
        Path source = Path.of(System.getProperty("test.file")).resolveSibling("service/Service.java");
        String path = "service:" + PoolScenes.JARS + "/*";
        Tool.run("javac", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp", path, "-d", "service", source).succeeded();
        Tool program = new Tool(Tool.traced("file=service.evt", "-XX:TieredStopAtLevel=1", "-cp", path, "com.shop.Service"));
        Check.contains(program.finish().succeeded().out(), "77");

        Trace trace = new Trace("service.evt");
        Trace.Report report = trace.by("kind,entry,owner-entry,method,owner-state");
        String[] key = {"pool", "Service$Endpoints.checkout", "Service$Endpoints.export", "Service$Orders.count", "sleeping"};
        Check.that(report.nanos(key) >= 400 * Threads.MILLIS, report);
    }
}
