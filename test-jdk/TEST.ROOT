# The tests that need a JVM. build-scripts/test runs them, and each says in its own file where it runs.
#
# On the patched HotSpot, that is its description for jtreg. Each further run is a line such as
#
#   // @runs-on agent,openj9 -Xint split
#
# which names the front ends, and then the JVM's options and the test's arguments. The tracer is armed with start=manual,
# unless there is an -XX:EventTracingConfiguration=, which the agent gets too. The agent does these runs from Java 21 on.
#
# A test in agent/ needs no such line. It starts the JVM under test as a child, and so runs on every JDK.
requiredVersion=8.2.1+1
