# shellcheck shell=bash
# Puts lines into the files of a source tree, adds files to it, and takes both out again.
# docs/openj9.md has the format of a folder of insertions.
#
# The tree's .evtrace/originals keeps each changed file as it was. Its .evtrace/written lists the hash and
# path of all that has been written, so that a file which the user has edited since is never replaced.

hash_of() { sha256sum <"$1" | cut -d' ' -f1; }

# Prints the file $3 with the insertions that the folder $1 has for the path $2.
with_insertions() {
  LC_ALL=C awk -v target="$2" '
    FILENAME != ARGV[ARGC - 1] {
      if (FNR == 1) mine = 0
      if ($1 == "file" && NF == 2) mine = $2 == target
      else if (!mine || $0 == "") next
      else if (/^after [0-9]+$/ || /^at [0-9]+:[0-9]+$/) {
        split($2, place, ":")
        last = place[1] + 0 > last ? place[1] + 0 : last
      }
      else if (/^\+/ && (2 in place)) { column[place[1]] = place[2]; within[place[1]] = substr($0, 2) }
      else if (/^\+/ && (1 in place)) below[place[1]] = below[place[1]] substr($0, 2) "\n"
      else { fault = FILENAME " has a line that is no insertion: " $0; exit }
      next
    }
    FNR in column { $0 = substr($0, 1, column[FNR] - 1) within[FNR] substr($0, column[FNR]) }
    { printf "%s\n%s", $0, below[FNR] }
    END {
      if (!fault && FNR < last) fault = target " has no line " last
      if (fault) { print fault > "/dev/stderr"; exit 1 }
    }' "$1"/*.txt "$3"
}

written_paths() { [[ ! -f $1/.evtrace/written ]] || cut -d' ' -f2- "$1/.evtrace/written" | sort -u; }

# Whether the file $2 of the tree $1 is as this script left it or found it.
is_ours() {
  [[ ! -e $1/$2 ]] || cmp -s "$1/$2" "$1/.evtrace/originals/$2" || grep -qsxF "$(hash_of "$1/$2") $2" "$1/.evtrace/written"
}

require_unedited() {
  local path
  while read -r path; do
    is_ours "$1" "$path" || die "$1/$path has been edited since it was patched; undo that, or move the file away"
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

# Adds to the folder $3 the files of the tree $1 that the folder $2 has insertions for. The tree is only read.
stage_insertions() {
  local tree=$1 insertions=$2 stage=$3 path original fault
  require_unedited "$tree"
  while read -r path; do
    original=$tree/.evtrace/originals/$path
    [[ -f $original ]] || original=$tree/$path
    [[ -f $original ]] || die "$tree has no $path; give a tree of $(<"$insertions/VERSION")"
    grep -qxF "$(hash_of "$original")  $path" "$insertions/SHA256SUMS" ||
      die "$tree/$path is not as in $(<"$insertions/VERSION"); check that out, unmodified"
    install -D -m "$(stat -c %a "$original")" /dev/null "$stage/$path"
    fault=$(with_insertions "$insertions" "$path" "$original" 2>&1 >"$stage/$path") || die "$fault"
  done < <(awk '$1 == "file" && NF == 2 { print $2 }' "$insertions"/*.txt | sort -u)
}

# Lays the folder $3 over the tree $1, in place of whatever was laid over it before. Only files that differ are
# written, so that make rebuilds no more than it must.
install_stage() {
  local tree=$1 insertions=$2 stage=$3 state=$1/.evtrace paths path
  mapfile -t paths < <(find "$stage" -type f -printf '%P\n' | sort)
  is_target() { cut -d' ' -f3- "$insertions/SHA256SUMS" | grep -qxF "$1"; }
  for path in "${paths[@]}"; do
    is_target "$path" || is_ours "$tree" "$path" || die "$tree/$path is in the way; move it away"
  done

  mkdir -p "$state/originals"
  while read -r path; do
    [[ -f $stage/$path ]] || restore_file "$tree" "$path"
  done < <(written_paths "$tree")
  for path in "${paths[@]}"; do
    cmp -s "$stage/$path" "$tree/$path" && continue
    if is_target "$path" && [[ ! -f $state/originals/$path ]]; then
      replace_file "$tree/$path" "$state/originals/$path"
    fi
    echo "$(hash_of "$stage/$path") $path" >>"$state/written"
    replace_file "$stage/$path" "$tree/$path"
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
