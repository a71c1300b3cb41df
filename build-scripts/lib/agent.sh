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

# Runs the test $2, a path below test-jdk/ without its ending, with the JDK $1 and further options.
run_plain_test() (
  local jdk=$1 test=$2 folder=$ROOT/build/agent-tests
  rm -rf "$folder/scratch"
  mkdir "$folder/scratch"
  cd "$folder/scratch" || exit
  if LC_ALL=C.UTF-8 timeout 600 "$jdk/bin/java" -cp "$folder/classes" -Dagent.home="$ROOT/build/agent" \
    -Dtest.file="$ROOT/test-jdk/$test.java" "${@:3}" "${test##*/}" >output.log 2>&1; then
    echo "Passed: $test"
  else
    echo "FAILED: $test"
    cut -c 1-2000 output.log
    return 1
  fi
)

# Runs all of them on each JDK that is given.
run_agent_tests() {
  local folder=$ROOT/build/agent-tests library=$ROOT/build/agent/lib driver libraries jdk test words passed=0 failed=0
  driver=$(boot_jdk)
  libraries=$(bench_libraries)
  rm -rf "$folder"
  local javac=("$driver/bin/javac" -encoding UTF-8 -cp "$library/evtracing.jar" -d "$folder/classes")
  "${javac[@]}" --release 17 "$ROOT"/test-jdk/agent/programs/*.java "$ROOT"/test-jdk/workloads/*.java
  words=("${SHARED_TESTS[@]/#/$ROOT/test-jdk/}")
  words=("${words[@]%% *}")
  "${javac[@]}" --release 21 -cp "$library/evtracing.jar:$folder/classes" "$ROOT"/test-jdk/{lib,examples,agent}/*.java "${words[@]/%/.java}"

  count() { if run_plain_test "$@"; then ((++passed)); else ((++failed)); fi; }
  for jdk in "$@"; do
    [[ -x $jdk/bin/java ]] || die "$jdk is not a JDK"
    jdk=$(realpath "$jdk")
    say "The agent on $("$jdk/bin/java" -version 2>&1 | sed -n 3p)"
    for test in "$ROOT"/test-jdk/agent/*Test.java; do
      count "$driver" "agent/$(basename "$test" .java)" -Dtested.home="$jdk" -Dlibraries="$libraries"
    done
    grep -qs '^JAVA_VERSION="\(1[7-9]\|20\)' "$jdk/release" && continue
    for test in "${SHARED_TESTS[@]}"; do
      read -ra words <<<"$test"
      count "$jdk" "${words[0]}" "-agentpath:$library/libevtrace_agent.so=${words[1]}" "${words[@]:2}"
    done
  done
  echo "agent: $passed passed, $failed failed"
  ((failed == 0))
}
