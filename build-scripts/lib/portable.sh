# shellcheck shell=bash
# The portable archives: their names, and their tests.

PORTABLE=$ROOT/build/portable
PORTABLE_TARGETS=(x86_64-glibc x86_64-musl aarch64-glibc aarch64-musl)
OLDEST_GLIBC=2.17

# The name of the archive for the target $1, and of the folder in it.
portable_name() { echo "evtrace-$(sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")-linux-$1"; }

# An emulator is slow, and a program in it can start no other. These of the agent's tests can bear that.
EMULATED_TESTS=(agent/{Allocations,Locks,MonitorOwners,Profiles,Reflection,Weaving}Test.java)

# The C libraries of Debian, and a JDK, for AArch64.
download_aarch64() {
  local -x APT_ARCHITECTURE=arm64
  local link
  unpack_packages "JDK 17 and the C libraries for AArch64" result openjdk-17-{jre,jdk}-headless libc6 libgcc-s1 libstdc++6 zlib1g musl
  ln -s usr/lib result/lib
  find result/usr/lib/jvm -lname '/etc/java-*' | while read -r link; do cp --remove-destination "result$(readlink "$link")" "$link"; done
}

# A JDK whose programs run on the oldest glibc, in the folder $1.
download_old_glibc() {
  local system=$1/x86_64-conda-linux-gnu/sysroot/lib64
  have micromamba || die "the test on glibc $OLDEST_GLIBC needs micromamba on the PATH"
  install_packages patchelf
  say "Downloading glibc $OLDEST_GLIBC and a JDK"
  CONDA_OVERRIDE_GLIBC=$OLDEST_GLIBC micromamba create --quiet --yes --always-copy --prefix "$PWD/result" --channel conda-forge \
    "sysroot_linux-64=$OLDEST_GLIBC" openjdk=21 >&2 || die "could not download glibc $OLDEST_GLIBC and a JDK"
  patchelf --set-interpreter "$system/ld-linux-x86-64.so.2" result/lib/jvm/{bin/*,lib/jspawnhelper}
  patchelf --force-rpath --set-rpath "$1/lib/jvm/lib:$system:$1/lib" result/lib/jvm/{bin/*,lib/jspawnhelper}
}

# Writes the script $1, which runs the further arguments with its own.
write_wrapper() {
  printf '#!/usr/bin/env bash\nexec %s "$@"\n' "${*:2}" | install -D /dev/stdin "$1"
}

# Runs the agent's tests in $3... with the archive that is unpacked in $1, on the JDK $2.
test_unpacked() {
  local runs
  cd "$ROOT/test-jdk" || exit
  runs=$(plain_runs driver "${@:3}")
  prepare_plain_tests "$runs"
  run_plain_tests "$(boot_jdk)" "$runs" -Dagent.home="$1" -Dtested.home="$2" -Dlibraries="$(bench_libraries)" \
    -Dpool.libraries="$(pool_libraries)"
}

# Tests the archive for the target $1 as far as this machine can.
test_archive() {
  local home arm=$CACHE/aarch64 old=$CACHE/glibc-$OLDEST_GLIBC emulator=() fixture=$ROOT/rust/cli/tests/fixtures/version-1.1.evt
  home=$PORTABLE/unpacked/$(portable_name "$1")
  rm -rf "$PORTABLE/unpacked"
  mkdir "$PORTABLE/unpacked"
  tar -C "$PORTABLE/unpacked" -xzf "$PORTABLE/${home##*/}.tar.gz"
  say "Testing $1"
  if [[ $1 == *-glibc ]]; then
    { readelf --version-info "$home"/{bin/evtrace,lib/*.so} | grep -oP 'GLIBC_\K[0-9.]+' | sort -V && echo "$OLDEST_GLIBC"; } | sort -CV ||
      die "$1 needs a newer glibc than $OLDEST_GLIBC"
  fi
  if [[ $1 == aarch64-* ]]; then
    install_packages qemu-user-static
    provide "$arm" download_aarch64
    emulator=(qemu-aarch64-static -L "$arm")
    mv "$home/bin/evtrace"{,.real}
    write_wrapper "$home/bin/evtrace" "${emulator[@]}" "$home/bin/evtrace.real"
  fi
  [[ $("$home/bin/evtrace" report "$fixture") == "$("$AGENT/bin/evtrace" report "$fixture")" ]] || die "$1 gives another report"
  case $1 in
    x86_64-glibc)
      provide "$old" download_old_glibc "$old"
      patchelf --set-interpreter "$(patchelf --print-interpreter "$old/lib/jvm/bin/java")" "$home/bin/evtrace"
      patchelf --force-rpath --set-rpath "$(patchelf --print-rpath "$old/lib/jvm/bin/java")" "$home/bin/evtrace"
      test_unpacked "$home" "$old/lib/jvm" agent
      ;;
    aarch64-glibc)
      write_wrapper "$home/jdk/bin/java" "${emulator[@]}" "$arm/usr/lib/jvm/java-17-openjdk-arm64/bin/java"
      write_wrapper "$home/jdk/bin/jcmd" "$(boot_jdk)/bin/jcmd"
      test_unpacked "$home" "$home/jdk" "${EMULATED_TESTS[@]}"
      ;;
    # Debian has no JVM for musl. Its loader can still tell whether it has all that the agent asks for.
    x86_64-musl) install_packages musl && /lib/ld-musl-x86_64.so.1 --list "$home/lib/libevtrace_agent.so" ;;
    aarch64-musl) "${emulator[@]}" "$arm/usr/lib/aarch64-linux-musl/libc.so" --list "$home/lib/libevtrace_agent.so" ;;
  esac
  echo "Passed: the binaries of $1"
  ((++plain_passed))
}

test_portable() {
  local target
  "$ROOT/build-scripts/build-agent"
  "$ROOT/build-scripts/build-portable" "$@"
  for target in "${@:-${PORTABLE_TARGETS[@]}}"; do test_archive "$target"; done
  sum_up_plain_tests portable
}
