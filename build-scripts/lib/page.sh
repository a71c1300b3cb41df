# shellcheck shell=bash
# Lints and tests the page that `evtrace html` writes.

download_page_tools() {
  say "Installing the page's linters and Playwright"
  install -D -m 644 -t result "$1"/package{,-lock}.json
  env -C result npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2 ||
    die "could not install the packages in $1/package.json"
}

# Installs the packages of test-tools/page/ into the cache, and links them there.
install_page_tools() {
  local tests=$ROOT/test-tools/page folder
  { have node && have npm; } || install_packages nodejs npm
  folder=$(folder_for page "$tests/package-lock.json")
  provide "$folder" download_page_tools "$tests"
  [[ -d $tests/node_modules && ! -L $tests/node_modules ]] || ln -sfn "$folder/node_modules" "$tests/node_modules"
}

lint_page() (
  install_page_tools
  cd "$ROOT" || exit
  local tools=test-tools/page/node_modules/.bin page=rust/report/src/html/page
  say "prettier, eslint and tsc"
  "$tools/prettier" --log-level warn --print-width 120 --check "$page/**/*.js" test-tools/page/{,cases/}*.js &&
    "$tools/eslint" --max-warnings 0 --config test-tools/page/eslint.config.js "$page" test-tools/page &&
    "$tools/tsc" --project test-tools/page
)

# Tests the pages of the evtrace command $1 in headless Chromium and Firefox, or those that CHROMIUM and FIREFOX name.
test_page() {
  install_page_tools
  [[ -n ${CHROMIUM:-} ]] || have chromium || install_packages chromium
  [[ -n ${FIREFOX:-} ]] || have firefox-esr || have firefox || install_packages firefox-esr
  say "The page in Chromium and Firefox"
  EVTRACE=$(realpath "$1") JAVA_HOME=$(own_jdk) node --test --test-reporter=spec "$ROOT/test-tools/page/page.test.js"
}
