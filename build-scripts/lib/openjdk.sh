# shellcheck shell=bash
# Patches a copy of an OpenJDK tree, and runs its build.

# shellcheck disable=SC2034  # for the scripts that source this
BUILD_PACKAGES=(
  autoconf build-essential dpkg-dev file patch rsync unzip xz-utils zip
  libasound2-dev libcups2-dev libfontconfig1-dev libfreetype-dev libgif-dev libharfbuzz-dev libjpeg-dev liblcms2-dev
  libpcsclite-dev libpng-dev libx11-dev libxext-dev libxrandr-dev libxrender-dev libxt-dev libxtst-dev zlib1g-dev
)

# Debian's tarball lacks the bundled copies of these libraries.
CONFIGURE_OPTIONS=(
  --with-{zlib,libjpeg,giflib,libpng,lcms,harfbuzz,freetype}"=system"
  --with-native-debug-symbols=none --disable-warnings-as-errors --enable-headless-only
  --with-version-pre= --with-version-opt=evtrace
)

# Fills $2 with the upstream files of $1 that we change, patched, and with the files that we add.
stage_changes() {
  local source=$1 stage=$2
  rm -rf "$stage"
  stage_patches "$ROOT/hotspot-patch/patches" "$source" "$stage"
  cp -R "$ROOT/hotspot-patch/overlay/." "$stage"

  local pcsc=src/java.smartcardio/unix/native/libj2pcsc/MUSCLE
  if [[ ! -f $source/$pcsc/winscard.h ]]; then
    mkdir -p "$stage/${pcsc%/*}"
    cp -RL /usr/include/PCSC "$stage/$pcsc"
  fi
}

# Makes $3 the tree $1 with the files of $2 laid over it. Only files whose contents differ are
# written, so that make rebuilds no more than it must.
update_tree() {
  local source=$1 stage=$2 tree=$3
  (cd "$stage" && find . -type f -printf '/%P\n') |
    rsync -rlp --checksum --delete --exclude-from=- --exclude={/build,/.git,/test} "$source/" "$tree/" 2>&1 |
    { grep -v '^cannot delete non-empty directory' || true; } >&2
  rsync -rlp --checksum "$stage/" "$tree/"
  [[ ! -d $source/test ]] || ln -sfn "$source/test" "$tree/test"
  # For refresh-patch.
  mkdir -p "$tree/.evtrace"
  ln -sfn "$source" "$tree/.evtrace/originals"
}

# Configures the build folder $2 for the tree $1 at debug level $3, unless it is so already.
configure_build() {
  local tree=$1 build=$2 boot options
  boot=$(boot_jdk)
  options=("${CONFIGURE_OPTIONS[@]}" "--with-debug-level=$3" "--with-boot-jdk=$boot")
  [[ $(cat "$build/.configured" 2>/dev/null) != "${options[*]}" ]] || return 0
  say "Configuring the $3 build"
  mkdir -p "$build"
  # configure accepts a folder only if it is empty or configured already.
  [[ -f $build/spec.gmk ]] || find "$build/" -mindepth 1 -delete
  (cd "$build" && bash "$tree/configure" "${options[@]}") >"$build.log" 2>&1 || {
    grep -A 3 '^configure: error' "$build.log" >&2 || true
    die "configure failed; see $build.log"
  }
  echo "${options[*]}" >"$build/.configured"
}

# Runs make for the target $2 in the build folder $1, with a line of progress now and then.
run_make() {
  local build=$1 target=$2 started=$SECONDS make objects step
  say "Building $target (from nothing, this takes about half an hour on two cores; it resumes if interrupted)"
  # A compiler that was killed can leave an empty file that make takes for finished.
  find "$build/" -name '*.o' -size 0 -delete
  # In a process group of its own, so that all of it can be stopped together with this script.
  setsid make -C "$build" "$target" CONF_CHECK=auto >"$build.log" 2>&1 </dev/null &
  make=$!
  # shellcheck disable=SC2064  # the pid is meant to be expanded now
  trap "kill -- -$make 2>/dev/null" EXIT
  while kill -0 "$make" 2>/dev/null; do
    sleep 1
    if (((SECONDS - started) % 60 == 0)); then
      objects=$(find "$build/hotspot" -name '*.o' 2>/dev/null | wc -l) || true
      step=$(grep -E '^(Compiling|Creating)' "$build.log" | tail -n 1) || true
      say "$(((SECONDS - started) / 60)) min: $objects of about 1250 HotSpot files; ${step:0:70}"
    fi
  done
  trap - EXIT
  wait "$make" || {
    grep -m 20 -E 'error|Error' "$build.log" >&2 || true
    die "the build failed; see $build.log"
  }
}
