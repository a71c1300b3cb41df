# shellcheck shell=bash
# OpenJDK's source, jtreg and Java libraries. Each function prints the path of what it provides.
#
# Packages come from Debian 13, or on Ubuntu from its own archive, through an apt state that leaves the system's alone.

TESTED_JDK_VERSION=25.0.5.1

# Runs an apt command against the private state, for the APT_ARCHITECTURE if that is set.
private_apt() {
  local state=$CACHE/apt
  "$1" -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts" \
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o Dir::State::status=/dev/null \
    -o "APT::Sandbox::User=$(id -un)" ${APT_ARCHITECTURE:+-o "APT::Architecture=$APT_ARCHITECTURE"} "${@:2}"
}

# Prints the field $2 of the system's own archives that have the label $1.
archives() { apt-get indextargets --format "$2" 'Identifier: Packages' "Label: $1" | sort -u; }

# shellcheck disable=SC2016  # apt expands these itself
private_sources() {
  local main security key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  main=${EVTRACE_DEBIAN_MIRROR:-$(archives Debian '$(REPO_URI)' | head -n 1)}
  if [[ -z $main ]]; then
    archives Ubuntu '$(REPO_URI) $(RELEASE) $(COMPONENT)'
    return
  fi
  install_packages debian-archive-keyring
  security=$(archives Debian-Security '$(REPO_URI)' | head -n 1)
  echo "$key $main trixie main"
  [[ -z $security ]] || echo "$key $security trixie-security main"
  # Debian 13 has no JDK 17.
  [[ $1 != 'JDK 17 '* ]] || echo "$key $main bookworm main"
}

# $1 says what is wanted, and how else the user can get it.
update_private_apt() {
  have apt-get || die "there is no apt, to download $1"
  mkdir -p "$CACHE"/apt/{parts,lists/partial,cache/archives/partial}
  private_sources "$1" | sed 's/.*/deb &\ndeb-src &/' >"$CACHE/apt/sources.list"
  [[ -s $CACHE/apt/sources.list ]] ||
    die "apt knows no archive of Debian or Ubuntu, for $1: run 'apt-get update', or set EVTRACE_DEBIAN_MIRROR to a mirror's URL"
  private_apt apt-get -qq update >&2 || die "could not read the archives in $CACHE/apt/sources.list, for $1"
}

# Unpacks into the folder $2 the packages named after it, which are $1.
unpack_packages() {
  local package
  update_private_apt "$1"
  say "Downloading ${1% (*}"
  private_apt apt-get -qq download "${@:3}" >&2 || die "could not download $1"
  for package in *.deb; do dpkg-deb -x "$package" "$2"; done
}

# Runs a command in a scratch folder, and renames the 'result' that it leaves there to $1. An
# interrupted download therefore never passes for a whole one.
provide() (
  local target=$1 scratch=$CACHE/download
  mkdir -p "$CACHE"
  lock "$CACHE/download.lock"
  [[ ! -d $target ]] || return 0
  rm -rf "$scratch"
  mkdir -p "$scratch"
  cd "$scratch" || exit
  "${@:2}"
  mv result "$target"
  rm -rf "$scratch"
)

# Prints a folder of the cache for $1, whose name changes with the files named after it.
folder_for() { echo "$CACHE/$1-$(cat "${@:2}" | sha256sum | cut -c 1-12)"; }

download_jdk_source() {
  local versions version
  update_private_apt "OpenJDK's source (or pass --jdk-source)"
  versions=$(private_apt apt-cache showsrc --only-source openjdk-25 | sed -n 's/^Version: \(25\.0\..*\)/\1/p' | sort -V)
  version=$(grep -F "$TESTED_JDK_VERSION+" <<<"$versions" | tail -n 1) || version=$(tail -n 1 <<<"$versions")
  [[ -n $version ]] || die "the archive has no source of OpenJDK 25.0; pass a tree of your own with --jdk-source"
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

download_jtreg() {
  unpack_packages "jtreg (or set JT_HOME to jtreg 8.2.1 or later)" unpacked jtreg8
  mv unpacked/usr/share/jtreg result
}

jtreg_home() {
  [[ -n ${JT_HOME:-} ]] || provide "$CACHE/jtreg" download_jtreg
  echo "${JT_HOME:-$CACHE/jtreg}"
}

download_libraries() {
  have mvn || install_packages maven
  say "Downloading the libraries for $1"
  mvn --batch-mode --quiet -f "$2" "${@:3}" -DoutputDirectory="$PWD/result" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >maven.log 2>&1 ||
    die "Maven could not download the libraries for $1; see $PWD/maven.log"
}

# The dependencies in the POM $2, kept under the name $1. Further arguments are for Maven.
maven_libraries() {
  local folder
  folder=$(folder_for "$1" "$2")
  provide "$folder" download_libraries "$@"
  echo "$folder"
}

bench_libraries() { maven_libraries bench "$ROOT/test-jdk/bench/pom.xml"; }

pool_libraries() { maven_libraries pools "$ROOT/test-jdk/pools/pom.xml"; }
