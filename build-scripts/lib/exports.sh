# shellcheck shell=bash
# Has other tools read what `evtrace export` writes. Each check takes the evtrace to test, and any further traces.

# Prints the folder of a Python environment with the packages in the files named, which are in test-tools/exports.
exports_python() (
  cd "$ROOT/test-tools/exports" || exit
  local folder
  folder=$CACHE/exports-$(cat "$@" | sha256sum | cut -c 1-12)
  mkdir -p "$CACHE"
  lock "$folder.lock"
  if [[ ! -e $folder/complete ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || die "the checks of the exports need Python 3.11 or later"
    say "Installing the readers of the exports"
    { python3 -m venv --clear "$folder" && "$folder/bin/pip" install --quiet --disable-pip-version-check "${@/#/--requirement=}"; } >&2 ||
      die "could not install the packages in test-tools/exports/$*"
    touch "$folder/complete"
  fi
  echo "$folder"
)

# Runs, with the environment $1, the tests that the expression $2 picks.
exports_pytest() {
  local python=$1 tests=$2 files
  [[ -x ${3:-} ]] || die "'${3:-}' is no evtrace that can be run"
  mapfile -t files < <(realpath -- "${@:3}")
  local traces=("${files[@]:1}")
  PYTHONDONTWRITEBYTECODE=1 env -C "$ROOT/test-tools/exports" "$python/bin/python" -m pytest --quiet -k "$tests" \
    "--evtrace=${files[0]}" "${traces[@]/#/--also=}"
}

# go tool pprof, DuckDB and Perfetto's schema.
check_exports() {
  local python
  python=$(exports_python requirements.txt) || return
  have go || install_packages golang-go
  say "ruff and mypy"
  (
    cd "$ROOT/test-tools/exports" &&
      "$python/bin/ruff" check --quiet --no-cache &&
      "$python/bin/ruff" format --quiet --no-cache --diff &&
      "$python/bin/mypy" --no-error-summary --cache-dir "$python/mypy"
  ) || return
  say "The exports, read by pprof, DuckDB and Perfetto's schema"
  exports_pytest "$python" "not Spark" "$@"
}

# Spark in local mode. It is a download of some 500 MB.
check_exports_with_spark() {
  local python
  python=$(exports_python requirements.txt requirements-spark.txt) || return
  have java || install_packages default-jre-headless
  say "The Parquet export, read by Spark"
  SPARK_LOCAL_IP=127.0.0.1 exports_pytest "$python" Spark "$@"
}
