# shellcheck shell=bash
# Applies a folder of diffs. Each upstream file is in one diff.
#
# HotSpot's diffs have lines of context. OpenJ9's have none, so that they quote as little of it as they can. A file
# SHA256SUMS beside them then has the hash of each original, which says that their line numbers hold.

hash_of() { sha256sum <"$1" | cut -d' ' -f1; }

patched_paths() { sed -n 's|^+++ b/||p' "$@"; }

# The file $2 of the tree $1, as it was before any patching in place.
original_of() { if [[ -f $1/.evtrace/originals/$2 ]]; then echo "$1/.evtrace/originals/$2"; else echo "$1/$2"; fi; }

# Adds to the folder $3 the files of the tree $2 that the diffs in the folder $1 change. The tree is only read.
stage_patches() {
  local patches=$1 tree=$2 stage=$3 version patch path original log
  version=$(<"$patches/VERSION")
  for patch in "$patches"/*.patch; do
    while read -r path; do
      original=$(original_of "$tree" "$path")
      [[ ! -e $stage/$path ]] || die "$path is in ${patch##*/} and in another diff; keep it in one"
      [[ -f $original ]] || die "$tree has no $path; give a tree of $version"
      [[ ! -f $patches/SHA256SUMS ]] || grep -qxF "$(hash_of "$original")  $path" "$patches/SHA256SUMS" ||
        die "$tree/$path is not as in $version; check that out, unmodified"
      install -D -m "$(stat -c %a "$original")" "$original" "$stage/$path"
    done < <(patched_paths "$patch")
    log=$(LC_ALL=C patch -d "$stage" -p1 --forward --batch --fuzz=0 --no-backup-if-mismatch --reject-file=- <"$patch" 2>&1) || {
      path=$(awk '/^patching file/ { path = $3 } /FAILED|Reversed/ { exit } END { print path }' <<<"$log")
      die "${patch##*/} does not apply to $tree/$path; give an unpatched tree of $version, or adapt the diff"
    }
  done
}

# Adds our Java to the stage $1: the lock hooks to java.base, and the API as a module of its own.
stage_java() {
  mkdir -p "$1"/src/{java.base,jdk.evtracing}/share/classes
  cp -R "$ROOT/java/jdk" "$1/src/java.base/share/classes"
  cp -R "$ROOT"/java/{module-info.java,sun} "$1/src/jdk.evtracing/share/classes"
}
