# Arguments: the commit that a copied workspace was checked out at, if any, and its tree or commit.
# Input: ids of blobs that must not be here.
# Prints the sections that `WorkspaceGit.inspect` reads, then the index.
commit=$1 tree=$2 work="$GIT_DIR/inspect"
lenient() { git -c core.checkStat=minimal -c core.trustctime=false "$@"; }

tr '\0' '\n' | git cat-file --batch-check | sed -n 's/ blob .*//p' | tr '\n' '\0'
section
position
section
if [ -n "$commit" ]; then git rev-list -n 1000 "$commit" | tr '\n' '\0'; fi
section

lenient read-tree --reset "$tree"
lenient update-index -q --ignore-submodules --index-version 2 --refresh >/dev/null || true
lenient diff-files -z --name-only --ignore-submodules >"$work"
cat "$work"
section
# Those whose inode or change time is not the index's. An overlay keeps both, and a copy neither.
git diff-files -z --name-only --ignore-submodules | comm -z -23 - "$work" | sed -z 's|^|./|' |
  xargs -0 -r stat --printf '%.9Z %.9Y %d %i %u %g %n\0' -- 2>/dev/null || true
section
cat "$GIT_DIR/index"
