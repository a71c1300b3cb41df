# shellcheck shell=bash
# Has other tools read what `evtrace export` writes. Each check takes the evtrace to test, and any further traces.

download_python_packages() {
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || die "the checks of the exports need Python 3.11 or later"
  say "Installing the readers of the exports"
  { python3 -m venv result && result/bin/pip install --quiet --disable-pip-version-check "${@/#/--requirement=}"; } >&2 ||
    die "could not install the packages in $*"
}

# Prints a python that has the packages in the files named, which are in test-tools/exports. Its environment has been
# moved, which breaks the scripts in it: run a tool with -m.
exports_python() {
  local files=("${@/#/$ROOT/test-tools/exports/}") folder
  folder=$(folder_for exports "${files[@]}")
  provide "$folder" download_python_packages "${files[@]}"
  echo "$folder/bin/python"
}

# Runs, with the python $1, the tests that the expression $2 picks. The array 'readers' may have options for them.
exports_pytest() {
  local python=$1 tests=$2 files
  [[ -x ${3:-} ]] || die "'${3:-}' is no evtrace that can be run"
  mapfile -t files < <(realpath -- "${@:3}")
  local traces=("${files[@]:1}")
  PYTHONDONTWRITEBYTECODE=1 env -C "$ROOT/test-tools/exports" "$python" -m pytest --quiet -k "$tests" \
    "${readers[@]}" "--evtrace=${files[0]}" "${traces[@]/#/--also=}"
}

# go tool pprof, DuckDB, Perfetto's schema, and the JFR readers of the JDK and of Mission Control.
check_exports() {
  local python jdk jmc
  jdk=$(own_jdk)
  jmc=$(maven_libraries jmc "$ROOT/test-tools/exports/jfr/pom.xml")
  local readers=("--jdk=$jdk" "--jmc=$jmc")
  python=$(exports_python requirements.txt)
  have go || install_packages golang-go
  say "ruff and mypy"
  local tool=(env -C "$ROOT/test-tools/exports" "$python" -m)
  "${tool[@]}" ruff check --quiet --no-cache
  "${tool[@]}" ruff format --quiet --no-cache --diff
  "${tool[@]}" mypy --no-error-summary --cache-dir "${python%/bin/*}/mypy"
  say "The exports, read by pprof, DuckDB, Perfetto's schema, the JDK and Mission Control"
  exports_pytest "$python" "not Spark and not Collector" "$@"
}

# The OpenTelemetry Collector's receiver, on loopback. Its first build takes some minutes.
check_exports_with_collector() {
  local python jdk collector=$ROOT/build/collector
  python=$(exports_python requirements.txt)
  jdk=$(own_jdk)
  have go || install_packages golang-go
  have openssl || install_packages openssl
  say "Building the collector's receiver"
  env -C "$ROOT/test-tools/exports/collector" go build -o "$collector" .
  say "The OTLP export and evtrace push, received by the collector"
  local readers=("--jdk=$jdk" "--collector=$collector")
  exports_pytest "$python" Collector "$@"
}

# Spark in local mode. It is a download of some 500 MB.
check_exports_with_spark() {
  local python
  python=$(exports_python requirements.txt requirements-spark.txt)
  have java || install_packages default-jre-headless
  say "The Parquet export, read by Spark"
  SPARK_LOCAL_IP=127.0.0.1 exports_pytest "$python" Spark "$@"
}
