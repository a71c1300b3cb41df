# shellcheck shell=bash
# Runs the agent's tests on JDKs that have no patch. jtreg's descriptions name the flag, so it has no part in this.

# Tests of the patched JDK that hold for the agent too, each with its settings and options. They need Java 21.
SHARED_TESTS=(
  'api/EventStreamTest start=manual -Xcheck:jni'
  'api/ExamplesTest start=manual'
  'api/NativesTest Consumer=java,x-Mine=é,start=manual -Xcheck:jni'
  'locks/AmountsTest start=manual'
  'locks/MonitorSitesTest start=manual -Xint -Dtier=0'
  'locks/SynchronizersTest start=manual'
  'waits/WaitsTest start=manual'
)

# Runs all of them on each JDK that is given.
run_agent_tests() {
  local home=$ROOT/build/agent driver libraries jdk test words
  driver=$(boot_jdk)
  libraries=$(bench_libraries)
  prepare_plain_tests "${SHARED_TESTS[@]}"
  compile_plain 21 "$ROOT"/test-jdk/agent/*.java

  for jdk in "$@"; do
    jdk=$(realpath "$jdk")
    say "The agent on $("$jdk/bin/java" -version 2>&1 | sed -n 3p)"
    for test in "$ROOT"/test-jdk/agent/*Test.java; do
      run_plain_test "$driver" "agent/$(basename "$test" .java)" -Dagent.home="$home" -Dtested.home="$jdk" -Dlibraries="$libraries"
    done
    grep -qs '^JAVA_VERSION="\(1[7-9]\|20\)' "$jdk/release" && continue
    for test in "${SHARED_TESTS[@]}"; do
      read -ra words <<<"$test"
      run_plain_test "$jdk" "${words[0]}" -Dagent.home="$home" "-agentpath:$home/lib/libevtrace_agent.so=${words[1]}" "${words[@]:2}"
    done
  done
  sum_up_plain_tests agent
}
