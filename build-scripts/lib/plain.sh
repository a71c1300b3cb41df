# shellcheck shell=bash
# Runs tests of test-jdk/ as plain programs, on JDKs for which jtreg's descriptions do not hold.

PLAIN=$ROOT/build/plain-tests
plain_passed=0
plain_failed=0

# Compiles sources for Java $1, beside those that were compiled before.
compile_plain() {
  "$(boot_jdk)/bin/javac" -encoding UTF-8 --release "$1" -cp "$ROOT/build/agent/lib/evtracing.jar:$PLAIN/classes" \
    -d "$PLAIN/classes" "${@:2}"
}

# Starts afresh, and compiles what all tests use and the tests named. A test is a path below test-jdk/ without its
# ending; any words after that are ignored.
prepare_plain_tests() {
  local tests=("${@%% *}")
  tests=("${tests[@]/#/$ROOT/test-jdk/}")
  rm -rf "$PLAIN"
  compile_plain 17 "$ROOT"/test-jdk/{agent/programs,workloads}/*.java
  compile_plain 21 "$ROOT"/test-jdk/{lib,examples}/*.java "${tests[@]/%/.java}"
}

# Runs the test $2 with the JDK $1. Of the further words, those that begin with a dash are the JVM's.
run_plain_test() {
  local jdk=$1 test=$2 word options=() arguments=()
  for word in "${@:3}"; do
    if [[ $word == -* ]]; then options+=("$word"); else arguments+=("$word"); fi
  done
  rm -rf "$PLAIN/scratch"
  mkdir "$PLAIN/scratch"
  if LC_ALL=C.UTF-8 env -C "$PLAIN/scratch" timeout 600 "$jdk/bin/java" -cp "$PLAIN/classes" \
    -Dtest.file="$ROOT/test-jdk/$test.java" "${options[@]}" "${test##*/}" "${arguments[@]}" >"$PLAIN/output.log" 2>&1; then
    echo "Passed: $test"
    ((++plain_passed))
  else
    echo "FAILED: $test ${*:3}"
    cut -c 1-2000 "$PLAIN/output.log"
    ((++plain_failed))
  fi
}

# Prints the counts under the name $1, and fails if any test did.
sum_up_plain_tests() {
  echo "$1: $plain_passed passed, $plain_failed failed"
  ((plain_failed == 0))
}
