# Arguments: tree, most untracked files.
# Input: folders to skip.
# Prints the sections that `parseScan` reads.
depth=0 dissolved=()
tree=$1 most=$2 work="$GIT_DIR/scan"
mapfile -d '' skipped
# Starting a program is what a scan mostly costs, and most of these files are empty.
show() { [ ! -s "$1" ] || cat "$1"; }
describe() { xargs -0 -r stat --printf '%f %s %n\0' -- 2>/dev/null || true; }
has_files() { [ -n "$(ls -A "./$1")" ]; }
untracked() { git ls-files -z -o --exclude-standard -- . "${skipped[@]/#/:(exclude,literal)}" >"$work.new"; }

index_tree "$tree"
position
section

# Prints what has been done to the files of the submodule that was entered, and of those inside it.
edits() {
  local parent=$sub link path
  within diff-files -z --name-only --ignore-submodules=dirty | label edited
  within ls-files -z -o --directory --no-empty-directory --exclude-standard | label added
  while IFS= read -r -d '' link; do
    if enter "$parent/${link#* }"; then edits; fi
  done < <(within ls-files -z -s | links_in)
}
# Files are named singly up to a point, so that setup's do not cover for the agent's.
label() {
  local paths
  mapfile -d '' paths
  if [ "${#paths[@]}" -gt 40 ]; then printf 'edited %s/\0' "$sub" && return; fi
  for path in "${paths[@]}"; do printf '%s %s\0' "$1" "$sub/$path"; done
}
# Arguments: a submodule's key in .gitmodules, and its new path. It keeps the pointer that the tree has for that key.
moved() {
  local old
  IFS= read -r -d '' old < <(git config -z --blob "$tree:.gitmodules" --get "$1" 2>/dev/null) || return 1
  [ -n "$old" ] && [ -n "${pointers[$old]-}" ] && printf 'moved %s %s\0' "${pointers[$old]}" "$2"
}
submodules() {
  local link path behind has_index=
  local -A pointers keys staged
  while IFS= read -r -d '' link; do
    path=${link#*$'\n'}
    if [[ /$path/ != */./* && /$path/ != */../* && /$path/ != *//* ]]; then pointers[$path]= keys[$path]=${link%%$'\n'*}; fi
  done < <([ ! -f .gitmodules ] || git config -z --file .gitmodules --get-regexp '^submodule\..*\.path$' 2>/dev/null)
  while IFS= read -r -d '' link; do pointers[${link#* }]=${link%% *}; done < <(git ls-files -z -s | links_in)
  if [ -f "$own/index" ] && GIT_INDEX_FILE="$own/index" git ls-files -z -s 2>/dev/null | links_in >"$work.staged"; then
    has_index=1
    while IFS= read -r -d '' link; do staged[${link#* }]=1; done <"$work.staged"
  fi
  for path in "${!pointers[@]}"; do
    if [ ! -d "./$path" ] || [ -L "./$path" ]; then continue; fi
    # One that .gitmodules still names may only be unstaged, as by "git reset". It stays, unless plain files fill it.
    if [ -n "$has_index" ] && [ -n "${pointers[$path]}" ] && [ -z "${staged[$path]-}" ] &&
      { [ -z "${keys[$path]-}" ] || { ! is_populated "$path" && has_files "$path"; }; }; then
      printf 'dissolved %s\0' "$path" && dissolved+=("$path")
      continue
    fi
    if ! enter "$path"; then
      if [ -z "${pointers[$path]}" ]; then
        [ -n "${staged[$path]-}" ] || continue
        if ! moved "${keys[$path]}" "$path"; then
          # After a restore the agent's index can still have a pointer where the tree has plain files.
          has_files "$path" || printf 'empty %s\0' "$path"
          continue
        fi
      fi
      if has_files "$path"; then printf 'filled %s\0' "$path" && skipped+=("$path"); fi
      continue
    fi
    if [ -z "${pointers[$path]}" ]; then
      printf 'fresh %s\0' "$path" && skipped+=("$path")
      moved "${keys[$path]}" "$path" || true
    fi
    read -r behind 2>/dev/null <"$sub_dir/nightjar-behind" || behind=
    if [ "$sub_head" != "$behind" ] && [ -n "$behind" ]; then rm -f "$sub_dir/nightjar-behind"; fi
    if [ "$sub_head" = "${pointers[$path]}" ]; then :
    elif ! is_published; then printf 'unpublished %s\0' "$path"
    elif [ "$sub_head" = "$behind" ]; then printf 'behind %s\0' "$path"
    fi
    edits || true
  done
}
if has_submodules; then submodules; fi >"$work.submodules"

git update-index -q --ignore-submodules --refresh >/dev/null || true
git diff-files -z --raw --ignore-submodules=dirty >"$work.changed"
show "$work.changed"
section
if [ -s "$work.changed" ]; then sed -z -n '2~2s|^|./|p' "$work.changed" | describe; fi
section

# Git does not look into a submodule, nor into a nested repo unless its index already has a file there.
copy_index() {
  git read-tree --index-output="$work.index" --reset "$tree"
  GIT_INDEX_FILE="$work.index" git update-index --force-remove -- "${dissolved[@]}"
}
if [ "${#dissolved[@]}" = 0 ]; then
  untracked
else
  copy_index
  GIT_INDEX_FILE="$work.index" untracked
fi
: >"$work.repos"
while [ -s "$work.new" ] && grep -z '/$' "$work.new" >"$work.nested" && ((++depth <= 10)); do
  if [ "$depth" = 1 ]; then copy_index; fi
  cat "$work.nested" >>"$work.repos"
  sed -z "s|^|100644 $tree\t|; s|\$|.nightjar-placeholder|" "$work.nested" |
    GIT_INDEX_FILE="$work.index" git update-index -z --index-info
  GIT_INDEX_FILE="$work.index" untracked
done
show "$work.repos"
section
if [ -s "$work.new" ]; then sed -z -n "s|^|./|p; $most q" "$work.new" | describe; fi
section

# Ignored files that only one of the two indexes tracks.
ignored() { git ls-files -z -c -i --exclude-standard; }
ignored >"$work.ignored"
if [ -f "$own/index" ] && GIT_INDEX_FILE="$own/index" ignored >"$work.forced" 2>/dev/null &&
  { [ -s "$work.ignored" ] || [ -s "$work.forced" ]; }; then
  comm -z -23 "$work.ignored" <(sort -zu "$work.forced")
  section
  comm -z -13 "$work.ignored" <(sort -zu "$work.forced") | sed -z 's|^|./|' | describe
else
  section
fi
section

show "$work.submodules"
section
