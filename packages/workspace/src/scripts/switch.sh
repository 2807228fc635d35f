# Arguments: tree, head, head's branch, base branch, base commit, author, email, file limit, two counts, and
# "keep" to leave the files as they are. Prints "submodules" when there may be some.
# Input: that many hidden files, that many patterns for the hidden paths of all history, then files to spare.
count=0
tree=$1 head=$2 branch=$3 base_branch=$4 base=$5 name=$6 email=$7 file_bytes=$8 hidden=$9 patterns=${10}
work="$GIT_DIR/switch"
cat >"$work"

point_head() {
  [ -d "$own" ] && [ ! -L "$own" ] || return 1
  find "$own" -name objects -prune -o -name '*.lock' -type f -exec rm -f {} +
  rm -rf "$own"/{index,shallow,MERGE_*,AUTO_MERGE,SQUASH_MSG,CHERRY_PICK_HEAD,REVERT_HEAD,REBASE_HEAD,BISECT_*}
  rm -rf "$own"/{rebase-merge,rebase-apply,sequencer}
  agent_git init --quiet --template= && mkdir -p "$own"/{hooks,info} || return 1
  agent_git config --unset-all core.worktree || true
  agent_git config core.bare false || return 1
  agent_git config user.name >/dev/null || agent_git config user.name "$name"
  agent_git config user.email >/dev/null || agent_git config user.email "$email"
  echo "$GIT_DIR/objects" >"$own/objects/info/alternates"
  if [ -n "$base" ]; then agent_git update-ref "refs/heads/$base_branch" "$base"; fi
  if [ -z "$branch" ]; then agent_git update-ref --no-deref HEAD "$head"; return; fi
  agent_git symbolic-ref HEAD "refs/heads/$branch" || return 1
  if [ -n "$head" ]; then agent_git update-ref HEAD "$head"; else agent_git update-ref -d "refs/heads/$branch"; fi
}
point_head 2>/dev/null || { rm -rf "$own"; mkdir "$own"; point_head; }

if [ -n "${NIGHTJAR_LFS_FILTER-}" ]; then
  # Where git-lfs is installed it finds the same content, and "git lfs install" would refuse another filter.
  printf %s "$NIGHTJAR_LFS_FILTER" >"$GIT_DIR/lfs-filter"
  for way in clean smudge; do
    filter="bash $GIT_DIR/lfs-filter $way $GIT_DIR/lfs"
    if command -v git-lfs >/dev/null; then filter="git-lfs $way -- %f"; fi
    agent_git config "filter.lfs.$way" "$filter"
  done
  agent_git config filter.lfs.required true
  agent_git config lfs.storage "$GIT_DIR/lfs"
  agent_git config lfs.skipDownloadErrors true
fi

# Git would leave the files of a submodule that the tree lacks, and they would pass for the agent's.
if has_submodules; then
  git diff-index --cached -z --raw "$tree" | while IFS= read -r -d '' change && IFS= read -r -d '' path; do
    if [[ $change == :??????\ 160000* && $change != :160000* && -e ./$path/.git ]]; then rm -rf "./$path"; fi
  done
fi

# The checkpoint holds an older version of a large file, which must not replace the one that is here.
spared=()
while IFS= read -r -d '' path; do
  if [ -f "./$path" ] && [ "$(stat -c %s "./$path")" -gt "$file_bytes" ]; then
    mv "./$path" "$own/spared-$((count += 1))"
    spared+=("$path")
  fi
done < <(tail -z -n "+$((hidden + patterns + 1))" "$work")
rm -f "$GIT_DIR/indexed-tree"
if [ "${11}" = keep ]; then
  git read-tree --reset "$tree"
elif [ "$hidden" = 0 ]; then
  git read-tree --reset -u "$tree"
else
  # Hidden files are in the index but not on the disk. Whatever has been written at their paths is left alone.
  drop_hidden() { head -z -n "$hidden" "$work" | git update-index -z --force-remove --stdin; }
  git read-tree --index-output="$work.index" --reset "$tree"
  visible=$(export GIT_INDEX_FILE="$work.index" && drop_hidden && git write-tree)
  drop_hidden
  git read-tree --reset -u "$visible"
  git read-tree --reset "$tree"
fi
echo "$tree" >"$GIT_DIR/indexed-tree"
count=0
for path in "${spared[@]}"; do
  mkdir -p "$(dirname "./$path")"
  mv -T "$own/spared-$((count += 1))" "./$path"
done

# Starting from our index keeps the file times, so that the agent's first "git status" is quick.
if [ -f "$own/info/hidden" ]; then
  rm "$own/info/hidden"
  agent_git config --remove-section remote.hidden-files 2>/dev/null || true
  agent_git config core.sparseCheckout false
fi
cp -p "$GIT_DIR/index" "$own/index"
if [ -n "$head" ]; then agent_git read-tree --reset "$head"; else agent_git read-tree --empty; fi
git ls-files -z -s -c -i --exclude-standard | GIT_INDEX_FILE="$own/index" git update-index -z --index-info
if has_submodules; then printf submodules && : >"$GIT_DIR/had-submodules"; fi
if [ "$patterns" = 0 ]; then exit; fi

# To the agent's git this is a sparse checkout of a partial clone, whose remote says why it hands nothing out.
sed -z -n "$((hidden + 1)),$((hidden + patterns))p" "$work" | tr '\0' '\n' >"$own/info/hidden"
{ echo '/*'; sed 's/^/!/' "$own/info/hidden"; } >"$own/info/sparse-checkout"
GIT_INDEX_FILE="$own/index" git ls-files -z -c -i --exclude-from="$own/info/hidden" >"$work.skipped"
GIT_INDEX_FILE="$own/index" git update-index -z --skip-worktree --stdin <"$work.skipped"
agent_git config core.sparseCheckout true
agent_git config core.sparseCheckoutCone false
agent_git config sparse.expectFilesOutsideOfPatterns true
agent_git config remote.hidden-files.url /dev/null
agent_git config remote.hidden-files.promisor true
agent_git config remote.hidden-files.skipFetchAll true
agent_git config remote.hidden-files.uploadpack \
  "echo 'This needs a file that a Read rule hides, so it is not in the sandbox. Leave out the paths in .git/info/hidden.' >&2; false"
