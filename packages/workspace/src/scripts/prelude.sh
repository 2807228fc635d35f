# Starts each script. They run inside a sandbox on a private git folder and index, so nothing that the agent
# does to the workspace's own .git can break them or have them run a program. Every path ends in NUL.
set -euo pipefail
cd "$GIT_WORK_TREE"
own="$GIT_WORK_TREE/.git"
agent_git() { env -u GIT_WORK_TREE -u GIT_INDEX_FILE GIT_DIR="$own" git "$@"; }
# Lists the ignored files that the agent's index tracks.
forced_by_agent() { GIT_INDEX_FILE="$own/index" git ls-files -z -c -i --exclude-standard 2>/dev/null || true; }
rm -f "$GIT_DIR"/*.lock
