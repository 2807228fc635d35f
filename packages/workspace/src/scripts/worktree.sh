# Arguments: the folder of all worktrees, that of their private git folders, the name of one to make anew (or none),
# and the names of the others to keep.
trees=$1 stores=$2 new=$3
shift 3
for old in "$trees"/* "$stores"/*; do
  if [[ -e $old && " $* " != *" ${old##*/} "* ]]; then chmod -R u+rwX "$old" 2>/dev/null || true; rm -rf "$old"; fi
done
if [ -z "$new" ]; then exit; fi

mkdir -p "$trees/$new" "$stores" "$GIT_DIR/lfs"
env -u GIT_WORK_TREE GIT_DIR="$stores/$new" git init --quiet --bare --template=
echo "$GIT_DIR/objects" >"$stores/$new/objects/info/alternates"
ln -s "$GIT_DIR/lfs" "$stores/$new/lfs"

# Without its dependencies, a worktree could not run the tests. A pattern such as "node_modules/" misses a link.
mkdir -p "$trees/$new/.git/info"
cp "$own/info/exclude" "$trees/$new/.git/info/exclude" 2>/dev/null || true
git ls-files -z -o -i --exclude-standard --directory | while IFS= read -r -d '' path; do
  path=${path%/}
  [[ /$path =~ /(node_modules|\.?venv)$ && $path != *$'\n'* ]] || continue
  mkdir -p "$(dirname "$trees/$new/$path")"
  ln -s "$GIT_WORK_TREE/$path" "$trees/$new/$path"
  printf '\n/%s\n' "$path" | sed 's/[][*?\\]/\\&/g' >>"$trees/$new/.git/info/exclude"
done
