# shellcheck shell=bash
# Runs OpenJDK's own jtreg tests of the code that the patches touch.

# Below the source's test/ folder.
UPSTREAM_TESTS=(
  hotspot/jtreg/runtime/{Monitor,locking,lockStack,Thread,handshake,Safepoint,jni,ClassUnload,CommandLine,NMT}
  hotspot/jtreg/runtime/cds/appcds/{aotCache,aotClassLinking}
  hotspot/jtreg/compiler/{locks,escapeAnalysis,c1,inlining,jvmci}
  hotspot/jtreg/serviceability/{dcmd,sa}
  hotspot/jtreg/serviceability/jvmti/{HeapMonitor,vthread,events,RedefineClasses}
  hotspot/jtreg/sources
  jdk/java/util/concurrent
  jdk/java/lang/{Thread/virtual,management/ThreadMXBean}
  jdk/jdk/{internal/vm/Continuation,modules}
  jdk/jdk/jfr/event/{runtime,compiler,allocation,profiling}
)

# Prints each test that did not pass in the results folder $1.
failed_tests() { awk '$2 != "Passed." && $2 != "Not" { print $1 }' "$1/report/text/summary.txt" | sort; }

# Runs some tests of the suite $3 on the JDK $1, with the results in $2. The rest is for jtreg.
run_suite() {
  local jdk=$1 results=$2 suite=$3
  run_jtreg "$jdk" "$results" -dir:"$UPSTREAM_SOURCE/test/$suite" -exclude:"$UPSTREAM_SOURCE/test/$suite/ProblemList.txt" \
    -nativepath:"$UPSTREAM_BUILD/images/test/${suite%/jtreg}/jtreg/native" -concurrency:"$(nproc)" -timeoutFactor:4 \
    -verbose:summary -retain:fail,error -keywords:'!headful & !stress' "${@:4}" >>"$results.log" 2>&1 || true
  [[ -f $results/report/text/summary.txt ]] || die "jtreg did not run; see $results.log"
}

# Keeps the results in the folder $2 only if they are those of the JDK $1.
keep_results_of() {
  local identity
  identity="$1 $(cat "$1/.evtrace-inputs")"
  [[ $(cat "$2/jdk" 2>/dev/null) == "$identity" ]] || rm -rf "$2"
  mkdir -p "$2/classes"
  echo "$identity" >"$2/jdk"
}

# Runs the tests named after $2, or all of the list, from the source tree $2 on the JDK $1, but for
# those that have passed on it before. It fails if a test fails that passes on a stock JDK 25:
# STOCK_JDK, or the boot JDK.
run_upstream_tests() {
  local jdk=$1 results=$ROOT/build/upstream stock suite state selected options failed ours regressions=0
  UPSTREAM_SOURCE=$(realpath "$2")
  UPSTREAM_BUILD=$(work_folder "$UPSTREAM_SOURCE")/release
  shift 2
  (($#)) || set -- "${UPSTREAM_TESTS[@]}"
  stock=${STOCK_JDK:-$(boot_jdk)}
  keep_results_of "$jdk" "$results"
  say "Building the tests' native libraries"
  make -C "$UPSTREAM_BUILD" test-image-{hotspot-jtreg,jdk-jtreg,lib}-native >"$results/native.log" 2>&1 ||
    die "that failed; see $results/native.log"

  for suite in hotspot/jtreg jdk; do
    mapfile -t selected < <(printf '%s\n' "$@" | sed -n "s|^$suite/||p")
    ((${#selected[@]})) || continue
    for state in on off; do
      local folder=$results/${suite%/jtreg}-$state
      options=()
      # With /dev/null as the file, everything is recorded and no test finds a stray trace.
      [[ $state == off ]] || options=(-javaoption:-XX:{+EnableEventTracing,EventTracingConfiguration=events=all\,file=/dev/null})
      say "$suite, flag $state; progress is in $folder.log"
      mkdir -p "$folder/work"
      # Compiling takes about as long as running, so both states share the classes.
      ln -sfn "$results/classes" "$folder/work/classes"
      run_suite "$jdk" "$folder" "$suite" "${options[@]}" -status:notRun,fail,error "${selected[@]}"
      run_suite "$jdk" "$folder" "$suite" "${options[@]}" -reportOnly "${selected[@]}"
      mapfile -t failed < <(failed_tests "$folder")
      ours=
      if ((${#failed[@]})); then
        rm -rf "$folder-stock"
        run_suite "$stock" "$folder-stock" "$suite" "${failed[@]}"
        ours=$(comm -23 <(failed_tests "$folder") <(failed_tests "$folder-stock"))
      fi
      echo "$suite, flag $state: $(grep -c ' Passed\.' "$folder/report/text/summary.txt") passed, ${#failed[@]} failed," \
        "of which $(wc -w <<<"$ours") pass on the stock JDK${ours:+:$'\n'$ours}"
      [[ -z $ours ]] || regressions=1
    done
  done
  return "$regressions"
}
