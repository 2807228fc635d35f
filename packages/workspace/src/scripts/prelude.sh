# Starts each script. They run inside a sandbox on a private git folder and index, so nothing that the agent
# does to the workspace's own .git can break them or have them run a program. Every path ends in NUL.
set -euo pipefail
cd "$GIT_WORK_TREE"
own="$GIT_WORK_TREE/.git"
agent_git() (unset GIT_WORK_TREE GIT_INDEX_FILE && GIT_DIR="$own" exec git "$@")
section() { printf '\0'; }
has_submodules() { [ -f .gitmodules ] || [ -d "$own/modules" ] || [ -f "$GIT_DIR/had-submodules" ]; }
position() {
  local branch head
  branch=$(agent_git symbolic-ref --quiet HEAD 2>/dev/null) || branch=
  head=$(agent_git rev-parse --quiet --verify 'HEAD^{commit}' 2>/dev/null) || head=
  printf 'branch %s\0head %s\0' "$branch" "$head"
}
index_tree() {
  local indexed
  if ! read -r indexed 2>/dev/null <"$GIT_DIR/indexed-tree" || [ "$indexed" != "$1" ] || [ ! -f "$GIT_DIR/index" ]; then
    rm -f "$GIT_DIR/indexed-tree"
    git read-tree --reset "$1"
    echo "$1" >"$GIT_DIR/indexed-tree"
  fi
}
if compgen -G "$GIT_DIR/*.lock" >/dev/null; then rm -f "$GIT_DIR"/*.lock; fi
