# Arguments: tree, the commit that the workspace was checked out at, the prefix of tasks' branches.
# Input: files to write. No other file is touched.
mapfile -d '' paths
if [ "${#paths[@]}" != 0 ]; then
  rm -f "$GIT_DIR/indexed-tree"
  git read-tree --reset "$1"
  printf '%s\0' "${paths[@]}" | git checkout-index --force --index -z --stdin
fi

# The other task's branch and base branch. The caller makes this task's.
{
  agent_git for-each-ref --format='delete %(refname)' "refs/heads/$3"
  if [ -n "$2" ]; then agent_git for-each-ref --format='delete %(refname)' --points-at "$2" refs/heads/; fi
} | sort -u | agent_git update-ref --no-deref --stdin || true
rm -rf "$own"/{logs/HEAD,"logs/refs/heads/$3",ORIG_HEAD}
