# shellcheck shell=bash
# The portable archives: their names, and their tests.

PORTABLE=$ROOT/build/portable
PORTABLE_TARGETS=(x86_64-glibc x86_64-musl aarch64-glibc aarch64-musl)
OLDEST_GLIBC=2.17

# The name of the archive for the target $1, and of the folder in it.
portable_name() { echo "evtrace-$(sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")-linux-$1"; }
