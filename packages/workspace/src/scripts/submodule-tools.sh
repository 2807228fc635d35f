# For scripts that look into submodules. Their files too are read through the private git folder.
links_in() { sed -z -n 's/^160000 \([0-9a-f]*\) [^\t]*\t/\1 /p'; }
is_populated() { [ -e "./$1/.git" ] && [ ! -L "./$1" ]; }

# Arguments: a submodule's path. Sets what the functions below work on, or fails.
enter() {
  sub=$1
  is_populated "$sub" || return 1
  { read -r sub_dir && read -r sub_head; } < <(sub_git rev-parse --absolute-git-dir --verify 'HEAD^{commit}' 2>/dev/null) || return 1
  sub_index="$GIT_DIR/submodule-$(printf %s "$sub" | git hash-object --stdin)"
  [ -f "$sub_index" ] || cp -p "$sub_dir/index" "$sub_index" 2>/dev/null || true
  within read-tree --reset "$sub_head" 2>/dev/null || { rm -f "$sub_index" && return 1; }
  within update-index -q --ignore-submodules --refresh >/dev/null 2>&1 || true
}
sub_git() (unset GIT_WORK_TREE GIT_INDEX_FILE && GIT_DIR="$PWD/$sub/.git" exec git "$@")
within() (
  cd "./$sub"
  export GIT_WORK_TREE=$PWD GIT_INDEX_FILE=$sub_index GIT_OBJECT_DIRECTORY=$sub_dir/objects
  exec git -c "core.excludesFile=$sub_dir/info/exclude" "$@"
)
# A pointer to any other commit would lead nowhere for everyone else.
is_published() {
  local own_commit
  own_commit=$(sub_git rev-list -n 1 "$sub_head" --not --remotes --glob=refs/pinned 2>/dev/null) && [ -z "$own_commit" ]
}
