# Arguments: --promisor, when the pack lacks hidden files.
# Input: a pack. Also mends the private folder.
rm -f "$GIT_DIR"/{config,HEAD}
env -u GIT_WORK_TREE git init --quiet --bare --template= "$GIT_DIR"
git config core.bare false
git index-pack --stdin "$@" >/dev/null
git read-tree -n "$(git write-tree --missing-ok 2>/dev/null)" 2>/dev/null || rm -f "$GIT_DIR"/{index,indexed-tree}
