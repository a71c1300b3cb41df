# shellcheck shell=bash
# Paths, messages, packages and cargo, for every script.

set -euo pipefail
shopt -s inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=$(realpath -m "${EVTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/evtrace}")
# One for each checkout. Cargo goes by the files' dates, and would take another checkout's newer build for this one's.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/cargo/$(sha256sum <<<"$ROOT" | cut -c 1-12)}
PATH=$PATH:$HOME/.cargo/bin

source "$ROOT/build-scripts/lib/downloads.sh"
source "$ROOT/build-scripts/lib/jdks.sh"

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

bad_usage() {
  printf '%s: %s; see %s --help\n' "${0##*/}" "$*" "$0" >&2
  exit 2
}

# For an option that the script does not know itself. Its help is the comment at its top.
other_option() {
  [[ $1 == -h || $1 == --help ]] || bad_usage "unknown option $1"
  sed -n '2,/^[^#]\|shellcheck/{/shellcheck/d;s/^# \{0,1\}//p}' "$0"
  exit
}

have() { command -v "$1" >/dev/null; }

require_patched_openj9() {
  [[ $("$1/bin/java" -version 2>&1 || true) == *OpenJ9* && $("$1/bin/java" --list-modules) == *jdk.evtracing* ]] ||
    die "$1 is not an OpenJ9 that was built after build-scripts/patch-openj9"
}

require_platform() {
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    die "the patched JDK needs Linux on x86-64, and this is $(uname -sm); use such a machine or virtual machine"
  [[ $CACHE != *[[:space:]]* ]] ||
    die "OpenJDK cannot be built under a path with spaces; set EVTRACE_CACHE to another folder than '$CACHE'"
  mkdir -p "$CACHE" 2>/dev/null || true
  [[ -w $CACHE ]] || die "cannot write to $CACHE; set EVTRACE_CACHE to another folder"
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! have apt-get; then
    say "This is no Debian system, so nothing is installed. The build needs the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v 2>/dev/null; } ||
      die "packages are missing, and installing them needs root. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  mkdir -p "$CACHE"
  # One unreachable repository makes the update fail, though the rest may be all that is needed.
  "${as_root[@]}" apt-get -qq update >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" \
    >"$CACHE/install.log" 2>&1 || die "could not install ${missing[*]}; see $CACHE/install.log"
}

require_rust() {
  local wanted found
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
  found=$(cargo --version 2>/dev/null | cut -d' ' -f2) || true
  [[ -n $found ]] || die "cargo is missing; install Rust $wanted or later with rustup, then run this again"
  printf '%s\n' "$wanted" "$found" | sort -CV || die "Rust $found is too old; run 'rustup update' to get $wanted or later"
  have cc || install_packages build-essential
}

# Cargo merges the features of all that it builds at once, and compiles a crate again for each other mix. So there are
# only these two. The bridge is alone, which also keeps the command's features out of the JVM.
build_bridge() { env -C "$ROOT" cargo build --release --locked --package evtrace-bridge; }

build_agent_and_command() {
  local jdk build=(cargo build --release --locked --package evtrace-agent --package evtrace)
  jdk=$(own_jdk)
  env -C "$ROOT" JAVA_HOME="$jdk" "${build[@]}" --lib
  # The command carries that agent, and would otherwise build one of its own.
  env -C "$ROOT" JAVA_HOME="$jdk" EVTRACE_AGENT="$CARGO_TARGET_DIR/release/libevtrace_agent.so" "${build[@]}"
}

# Writes the jar $1, which programs compile against. The agent brings the same classes with it.
build_api_jar() {
  local jdk classes=$1.classes
  jdk=$(own_jdk)
  rm -rf "$classes"
  "$jdk/bin/javac" --release 17 -encoding UTF-8 -d "$classes" "$ROOT"/java/sun/evtracing/*.java
  "$jdk/bin/jar" --create --file "$1" -C "$classes" .
  rm -r "$classes"
}

# Where the patched copy of the OpenJDK tree $1 is, and its builds.
work_folder() { echo "$CACHE/work/$(sha256sum <<<"$1" | cut -c 1-12)"; }

# Holds a lock on a file until this script ends, so that two runs do not share a folder.
lock() {
  local descriptor
  exec {descriptor}>"$1"
  flock -n "$descriptor" || {
    say "Waiting for another run that uses ${1%/*}"
    flock "$descriptor"
  }
}
