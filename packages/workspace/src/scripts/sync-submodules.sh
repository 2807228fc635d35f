# Input: the paths that the checkpoint in the index left out.
# Moves each populated submodule to the index's pointer, and takes back edits that came after the checkpoint.
mapfile -d '' spared
# Arguments: a pattern.
is_spared() {
  local path
  for path in "${spared[@]}"; do if [[ $path == ./ || $path == "$sub"$1 ]]; then return; fi; done
  return 1
}

download() {
  GIT_ALLOW_PROTOCOL=http:https GIT_OBJECT_DIRECTORY=$sub_dir/objects timeout 120 \
    git fetch --quiet --no-tags --no-write-fetch-head --no-recurse-submodules --negotiation-tip="$sub_head" \
    -- "$(sub_git config remote.origin.url)" "$1" && sub_git update-ref "refs/pinned/$1" "$1"
}

move_to() {
  if is_spared '' && ! is_published; then return 1; fi
  within cat-file -e "$1" || download "$1" || return 1
  if is_spared '/*'; then within read-tree -m -u "$sub_head" "$1"; else within read-tree --reset -u "$1"; fi || return 1
  cp -p "$sub_index" "$sub_dir/index"
  [ "$sub_head" = "$1" ] || sub_git update-ref --no-deref HEAD "$1"
}

# Arguments: the folder of the repo whose pointers are the input.
sync_all() {
  local link links
  mapfile -d '' links
  for link in "${links[@]}"; do
    enter "$1${link#* }" || continue
    rm -f "$sub_dir/nightjar-behind"
    # Where it has to stay, the next scan must not take that for the agent's choice.
    move_to "${link%% *}" 2>/dev/null || echo "$sub_head" >"$sub_dir/nightjar-behind"
    sync_all "$sub/" < <(within ls-files -z -s | links_in)
  done
}

sync_all '' < <(git ls-files -z -s | links_in)
# Or the agent's "git submodule update" would move them back.
git ls-files -z -s | sed -z -n '/^160000 /p' | while IFS= read -r -d '' entry; do
  if [ -d "./${entry#*$'\t'}" ]; then printf '%s\0' "$entry"; fi
done | GIT_INDEX_FILE="$own/index" git update-index -z --index-info
