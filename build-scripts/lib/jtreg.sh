# shellcheck shell=bash
# Runs jtreg.

# Runs jtreg on the JDK $1, with its results in the folder $2, and further arguments.
run_jtreg() {
  local jdk=$1 results=$2 home
  home=$(jtreg_home)
  # The locale lets tests pass file names and arguments that are not ASCII.
  LC_ALL=C.UTF-8 "$ROOT/build/jdk/bin/java" -jar "$home/lib/jtreg.jar" -agentvm -automatic -ignore:quiet \
    -testjdk:"$jdk" -compilejdk:"$ROOT/build/jdk" -w "$results/work" -r "$results/report" -e:LC_ALL "${@:3}"
}

# Builds the native libraries of our tests into the folder $2, with the headers of the JDK $1.
build_test_natives() {
  local source
  mkdir -p "$2"
  for source in "$ROOT"/test-jdk/native/*.c; do
    gcc -shared -fPIC -Wall -Wextra -Werror -I"$1"/include{,/linux} -o "$2/$(basename "$source" .c).so" "$source"
  done
}

# Runs the tests in test-jdk/, or those named, on the JDK $1.
run_our_tests() {
  local jdk=$1 results=$ROOT/build/jtreg native=$ROOT/build/native status=0 pools
  shift
  rm -rf "$results"
  build_test_natives "$ROOT/build/jdk" "$native"
  pools=$(pool_libraries)
  run_jtreg "$jdk" "$results" -verbose:summary,fail,error -timeoutFactor:4 -nativepath:"$native" -Dpool.libraries="$pools" \
    "${@:-$ROOT/test-jdk}" || status=$?
  awk '{ $2 == "Passed." ? passed++ : failed++ } END { printf "jtreg: %d passed, %d failed\n", passed, failed }' \
    "$results/report/text/summary.txt"
  return "$status"
}
