# Arguments: how many of the input's paths to remove, and how many index entries follow them. The rest are added.
# Prints the tree, then the paths that git would not add.
work="$GIT_DIR/stage"
cat >"$work"
rm -f "$GIT_DIR/indexed-tree"
if [ "$1" != 0 ]; then head -z -n "$1" "$work" | git update-index -z --force-remove --stdin; fi
if [ "$2" != 0 ]; then sed -z -n "$(($1 + 1)),$(($1 + $2))p" "$work" | git update-index -z --index-info; fi
tail -z -n "+$(($1 + $2 + 1))" "$work" >"$work.add"

# One unreadable file stops git, and a forbidden name only makes it complain. Halving finds them.
add() {
  local complaint half=$(($# / 2))
  if complaint=$(printf '%s\0' "$@" | git update-index -z --add --remove --replace --stdin 2>&1) &&
    [[ $complaint != *"Ignoring path"* ]]; then return; fi
  if [ "$half" = 0 ]; then printf '%s\0' "$1"; return; fi
  add "${@:1:half}"
  add "${@:half+1}"
}
mapfile -d '' paths <"$work.add"
if [ "${#paths[@]}" != 0 ]; then add "${paths[@]}"; fi >"$work.failed"

tree=$(git write-tree --missing-ok)
echo "$tree" >"$GIT_DIR/indexed-tree"
printf '%s\0' "$tree"
cat "$work.failed"
