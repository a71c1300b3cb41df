# shellcheck shell=bash
# Lays our files over a tree of the user's, and takes them out again.
#
# The tree's .evtrace/originals keeps each changed file as it was. Its .evtrace/written lists the hash and
# path of all that has been written, so that a file which the user has edited since is never replaced.

written_paths() { [[ ! -f $1/.evtrace/written ]] || cut -d' ' -f2- "$1/.evtrace/written" | sort -u; }

# Whether the file $2 of the tree $1 is as this script left it or found it.
is_ours() {
  [[ ! -e $1/$2 ]] || cmp -s "$1/$2" "$1/.evtrace/originals/$2" || grep -qsxF "$(hash_of "$1/$2") $2" "$1/.evtrace/written"
}

# An edit that the folder $2 has too, as after refresh-patch, cannot be lost.
require_unedited() {
  local path
  while read -r path; do
    is_ours "$1" "$path" || { [[ -n ${2:-} ]] && cmp -s "$1/$path" "$2/$path"; } ||
      die "$1/$path has been edited since it was patched; undo that, or move the file away"
  done < <(written_paths "$1")
}

restore_file() {
  if [[ -f $1/.evtrace/originals/$2 ]]; then
    cmp -s "$1/.evtrace/originals/$2" "$1/$2" || cp "$1/.evtrace/originals/$2" "$1/$2"
  else
    rm -f "$1/$2"
    (cd "$1" && rmdir --parents --ignore-fail-on-non-empty "$(dirname "$2")" 2>/dev/null) || true
  fi
}

# Lays the folder $3 over the tree $1, in place of whatever was laid over it before. $2 has the diffs. Only
# files that differ are written, so that make rebuilds no more than it must.
install_stage() {
  local tree=$1 stage=$3 state=$1/.evtrace targets paths path record
  mapfile -t paths < <(find "$stage" -type f -printf '%P\n' | sort)
  targets=$(patched_paths "$2"/*.patch)
  is_unsaved_original() { [[ ! -f $state/originals/$1 ]] && grep -qxF "$1" <<<"$targets"; }
  require_unedited "$tree" "$stage"
  for path in "${paths[@]}"; do
    is_unsaved_original "$path" || is_ours "$tree" "$path" || cmp -s "$stage/$path" "$tree/$path" ||
      die "$tree/$path is in the way; move it away"
  done

  mkdir -p "$state/originals"
  while read -r path; do
    [[ -f $stage/$path ]] || restore_file "$tree" "$path"
  done < <(written_paths "$tree")
  for path in "${paths[@]}"; do
    if is_unsaved_original "$path"; then replace_file "$tree/$path" "$state/originals/$path"; fi
    record="$(hash_of "$stage/$path") $path"
    grep -qsxF "$record" "$state/written" || echo "$record" >>"$state/written"
    cmp -s "$stage/$path" "$tree/$path" || replace_file "$stage/$path" "$tree/$path"
  done
}

# A copy that is either whole or not there, if this script is killed.
replace_file() {
  install -D -m "$(stat -c %a "$1")" "$1" "$2.new"
  mv "$2.new" "$2"
}

remove_stage() {
  local path
  [[ -d $1/.evtrace ]] || die "$1 is not patched"
  require_unedited "$1"
  while read -r path; do
    restore_file "$1" "$path"
  done < <(written_paths "$1")
  rm -r "$1/.evtrace"
}
