# shellcheck shell=bash
# Runs tests of test-jdk/ as plain programs: with the agent, and on a patched OpenJ9. jtreg's descriptions are for the
# patched HotSpot, so a test names each further run in a line of its own, which test-jdk/TEST.ROOT explains.

PLAIN=$ROOT/build/plain-tests
AGENT=$ROOT/build/agent
plain_passed=0
plain_failed=0

# Prints the runs of the front end $1 in the files and folders that follow, each as its file and then its words.
# Those of test-jdk/agent start the JVM under test themselves, and count as the front end 'driver'.
plain_runs() {
  find "${@:2}" -name '*.java' | sort -u | while read -r file; do
    [[ $1 != driver || $file != agent/*Test.java ]] || echo "$file"
    sed -nE "s#^// @runs-on (\w+,)*$1(,\w+)*( |$)#$file #p" "$file"
  done
}

compile_plain() {
  "$(boot_jdk)/bin/javac" -encoding UTF-8 -cp "$AGENT/lib/evtracing.jar:$PLAIN/classes" -d "$PLAIN/classes" --release "$@"
}

# Starts afresh, and compiles what all tests use and the files of the runs in $1.
prepare_plain_tests() {
  local files
  [[ -n $1 ]] || die "none of those tests runs on this front end"
  mapfile -t files < <(cut -d' ' -f1 <<<"$1" | sort -u)
  "$ROOT/build-scripts/build-agent"
  rm -rf "$PLAIN"
  compile_plain 17 {agent/programs,workloads}/*.java
  compile_plain 21 -sourcepath agent:hangs {lib,examples}/*.java "${files[@]}"
}

# Does the runs in $2 on the JDK $1, with further options for the JVM. One that ends in '=' gets the run's settings.
run_plain_tests() {
  local jdk=$1 given=("${@:3}") file words word settings options arguments
  while read -r file words && [[ -n $file ]]; do
    settings=start=manual options=() arguments=()
    read -ra words <<<"$words"
    for word in "${words[@]}"; do
      case $word in
        -XX:EventTracingConfiguration=*) settings=${word#*=} ;;
        -*) options+=("$word") ;;
        *) arguments+=("$word") ;;
      esac
    done
    rm -rf "$PLAIN/scratch"
    mkdir "$PLAIN/scratch"
    if LC_ALL=C.UTF-8 env -C "$PLAIN/scratch" timeout 600 "$jdk/bin/java" -cp "$PLAIN/classes" -Dtest.file="$PWD/$file" \
      "${given[@]/%=/="$settings"}" "${options[@]}" "$(basename "$file" .java)" "${arguments[@]}" \
      </dev/null >"$PLAIN/output.log" 2>&1; then
      echo "Passed: $file" "${words[@]}"
      ((++plain_passed))
    else
      echo "FAILED: $file" "${words[@]}"
      cut -c 1-2000 "$PLAIN/output.log"
      ((++plain_failed))
    fi
  done <<<"$2"
}

# Prints the counts under the name $1, and fails if any test did, or if none ran.
sum_up_plain_tests() {
  echo "$1: $plain_passed passed, $plain_failed failed"
  ((plain_failed == 0 && plain_passed > 0))
}

# Each argument is a JDK, or a test or a folder of tests. Sets 'jdks', and 'tests' to paths within test-jdk/.
sort_arguments() {
  local argument
  jdks=() tests=()
  for argument in "$@"; do
    if [[ -x $argument/bin/java ]]; then
      jdks+=("$(realpath "$argument")")
    elif [[ $(realpath -qe "$argument")/ == "$(realpath "$ROOT/test-jdk")"/* ]]; then
      tests+=("$(realpath --relative-to="$ROOT/test-jdk" "$argument")")
    else
      die "$argument is neither a JDK nor a file or folder of test-jdk"
    fi
  done
  cd "$ROOT/test-jdk" || exit
  [[ ${tests[*]:-.} != . ]] || tests=(*/)
}

test_agent() {
  local jdk version driver driven inside libraries pools
  sort_arguments "$@"
  ((${#jdks[@]})) || for version in 17 21 25; do jdks+=("$(stock_jdk "$version")"); done
  driver=$(boot_jdk)
  libraries=$(bench_libraries)
  pools=-Dpool.libraries=$(pool_libraries)
  driven=$(plain_runs driver "${tests[@]}")
  inside=$(plain_runs agent "${tests[@]}")
  prepare_plain_tests "$(grep . <<<"$driven"$'\n'"$inside")"
  for jdk in "${jdks[@]}"; do
    say "The agent on $("$jdk/bin/java" -version 2>&1 | sed -n 3p)"
    run_plain_tests "$driver" "$driven" -Dagent.home="$AGENT" -Dtested.home="$jdk" -Dlibraries="$libraries" "$pools"
    is_jdk '1[7-9]|20' "$jdk" ||
      run_plain_tests "$jdk" "$inside" -Dagent.home="$AGENT" "$pools" "-agentpath:$AGENT/lib/libevtrace_agent.so="
  done
  sum_up_plain_tests agent
}

test_openj9() {
  local runs
  sort_arguments "$@"
  ((${#jdks[@]} == 1)) || bad_usage "--openj9 needs one JDK"
  require_patched_openj9 "${jdks[0]}"
  runs=$(plain_runs openj9 "${tests[@]}")
  prepare_plain_tests "$runs"
  build_test_natives "${jdks[0]}" "$PLAIN/native"
  run_plain_tests "${jdks[0]}" "$runs" -Devtrace.home="$AGENT" -Djava.library.path="$PLAIN/native" \
    -XX:+EnableEventTracing -XX:EventTracingConfiguration=
  sum_up_plain_tests openj9
}
