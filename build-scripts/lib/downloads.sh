# shellcheck shell=bash
# OpenJDK's source, JDKs, jtreg and the benchmarks' libraries. Each function prints the path
# of what it provides.
#
# The source and jtreg come from Debian 13, through an apt state of our own that leaves the system's alone.

TESTED_JDK_VERSION=25.0.5.1
DEBIAN_SUITE=trixie
DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# Runs an apt command against the private state.
private_apt() {
  local state=$CACHE/apt
  "$1" -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts" \
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o "APT::Sandbox::User=$(id -un)" "${@:2}"
}

# The system's own mirror for the archive with this label.
debian_mirror() {
  # shellcheck disable=SC2016  # apt expands this itself
  apt-get indextargets --format '$(REPO_URI)' "Label: $1" | head -n 1
}

update_private_apt() {
  local what=$1 main security
  have apt-get || die "$what comes from Debian's archive, which needs apt"
  main=${EVTRACE_DEBIAN_MIRROR:-$(debian_mirror Debian)}
  [[ -n $main ]] ||
    die "no Debian mirror is known, for $what: run 'apt-get update', or set EVTRACE_DEBIAN_MIRROR to a mirror's URL"
  security=$(debian_mirror Debian-Security)
  mkdir -p "$CACHE"/apt/{parts,lists/partial,cache/archives/partial}
  for type in deb deb-src; do
    echo "$type [signed-by=$DEBIAN_KEYRING] $main $DEBIAN_SUITE main"
    [[ -z $security ]] || echo "$type [signed-by=$DEBIAN_KEYRING] $security $DEBIAN_SUITE-security main"
  done >"$CACHE/apt/sources.list"
  private_apt apt-get -qq update >&2 || die "could not read Debian's package lists from $main"
}

# Runs a command in a scratch folder, and renames the 'result' that it leaves there to $1. An
# interrupted download therefore never passes for a whole one.
provide() (
  local target=$1 scratch=$CACHE/download
  lock "$CACHE/download.lock"
  [[ ! -d $target ]] || return 0
  rm -rf "$scratch"
  mkdir -p "$scratch"
  cd "$scratch" || exit
  "${@:2}"
  mv result "$target"
  rm -rf "$scratch"
)

download_jdk_source() {
  local versions version
  update_private_apt "OpenJDK's source (or pass --jdk-source)"
  versions=$(private_apt apt-cache showsrc --only-source openjdk-25 | sed -n 's/^Version: \(25\.0\..*\)/\1/p' | sort -V)
  version=$(grep -F "$TESTED_JDK_VERSION+" <<<"$versions" | tail -n 1) || version=$(tail -n 1 <<<"$versions")
  [[ -n $version ]] || die "Debian's archive has no source of OpenJDK 25.0; pass a tree of your own with --jdk-source"
  say "Downloading the source of OpenJDK ${version%%-*}"
  private_apt apt-get -qq source --download-only --only-source "openjdk-25=$version" >&2 ||
    die "could not download OpenJDK's source"
  mkdir result
  tar -xf openjdk-25_*.orig.tar.* -C result --strip-components=1 --no-same-owner
}

jdk_source() {
  provide "$CACHE/openjdk-25" download_jdk_source
  echo "$CACHE/openjdk-25"
}

# Installs JDK $1 from conda-forge. $2 says what else the user can do.
download_jdk() {
  have micromamba || die "JDK $1 is missing: $2, or install micromamba"
  say "Installing JDK $1 from conda-forge"
  micromamba create -q -y -p "$PWD/conda" -c conda-forge --override-channels "openjdk=$1" >&2 ||
    die "could not install JDK $1: $2"
  mv conda result
}

is_boot_jdk() { [[ -x $1/bin/javac ]] && grep -qs '^JAVA_VERSION="2[45][."]' "$1/release"; }

boot_jdk() {
  if [[ -n ${BOOT_JDK:-} ]]; then
    is_boot_jdk "$BOOT_JDK" || die "BOOT_JDK=$BOOT_JDK is not a JDK 24 or 25"
    echo "$BOOT_JDK"
    return
  fi
  local candidate
  for candidate in /usr/lib/jvm/* "${JAVA_HOME:-}"; do
    if is_boot_jdk "$candidate"; then
      realpath "$candidate"
      return
    fi
  done
  provide "$CACHE/boot-jdk" download_jdk 25 "install JDK 24 or 25 and set BOOT_JDK to it"
  echo "$CACHE/boot-jdk/lib/jvm"
}

# An unpatched JDK of the version $1.
stock_jdk() {
  local candidate
  for candidate in /usr/lib/jvm/*; do
    if [[ -x $candidate/bin/jcmd ]] && grep -qs "^JAVA_VERSION=\"$1[.\"]" "$candidate/release"; then
      realpath "$candidate"
      return
    fi
  done
  provide "$CACHE/jdk-$1" download_jdk "$1" "install it in /usr/lib/jvm"
  echo "$CACHE/jdk-$1/lib/jvm"
}

# The JDK in JAVA_HOME, or that of the javac on the PATH, if it is 17 or later; or else the boot JDK.
own_jdk() {
  local candidate javac
  javac=$(command -v javac) && javac=$(realpath "$javac")
  for candidate in "${JAVA_HOME:-}" "${javac%/bin/javac}"; do
    if [[ -x $candidate/bin/javac ]] && grep -qsE '^JAVA_VERSION="(1[7-9]|[2-9][0-9])[."-]' "$candidate/release"; then
      echo "$candidate"
      return
    fi
  done
  boot_jdk
}

# Builds these packages for release. The agent's build needs a javac.
cargo_build() (
  cd "$ROOT" || exit
  JAVA_HOME=$(own_jdk)
  export JAVA_HOME
  cargo build --release --locked "${@/#/--package=}"
)

download_jtreg() {
  update_private_apt "jtreg (or set JT_HOME to jtreg 8.2.1 or later)"
  say "Downloading jtreg"
  private_apt apt-get -qq download jtreg8 >&2 || die "could not download jtreg"
  dpkg-deb -x jtreg8_*.deb unpacked
  mv unpacked/usr/share/jtreg result
}

jtreg_home() {
  [[ -n ${JT_HOME:-} ]] || provide "$CACHE/jtreg" download_jtreg
  echo "${JT_HOME:-$CACHE/jtreg}"
}

download_bench_libraries() {
  have mvn || install_packages maven
  say "Downloading the benchmarks' libraries"
  mvn --batch-mode --quiet -f "$ROOT/test-jdk/bench/pom.xml" -DoutputDirectory="$PWD/result" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >maven.log 2>&1 ||
    die "Maven could not download the benchmarks' libraries; see $PWD/maven.log"
}

bench_libraries() {
  local folder
  folder=$CACHE/bench-$(sha256sum <"$ROOT/test-jdk/bench/pom.xml" | cut -c 1-12)
  provide "$folder" download_bench_libraries
  echo "$folder"
}
