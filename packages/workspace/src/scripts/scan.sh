# Arguments: tree, most untracked files.
# Input: folders to skip.
# Prints the sections that `parseScan` reads.
depth=0
tree=$1 most=$2 work="$GIT_DIR/scan"
mapfile -d '' skipped
# Starting a program is what a scan mostly costs, and most of these files are empty.
show() { [ ! -s "$1" ] || cat "$1"; }
describe() { xargs -0 -r stat --printf '%f %s %n\0' -- 2>/dev/null || true; }
untracked() { git ls-files -z -o --exclude-standard -- . "${skipped[@]/#/:(exclude,literal)}" >"$work.new"; }

if ! read -r indexed 2>/dev/null <"$GIT_DIR/indexed-tree" || [ "$indexed" != "$tree" ] || [ ! -f "$GIT_DIR/index" ]; then
  rm -f "$GIT_DIR/indexed-tree"
  git read-tree --reset "$tree"
  echo "$tree" >"$GIT_DIR/indexed-tree"
fi

position
section

git update-index -q --ignore-submodules --refresh >/dev/null || true
git diff-files -z --raw --ignore-submodules=dirty >"$work.changed"
show "$work.changed"
section
if [ -s "$work.changed" ]; then sed -z -n '2~2s|^|./|p' "$work.changed" | describe; fi
section

# Git does not look into a nested repo, unless its index already has a file there.
untracked
: >"$work.repos"
while [ -s "$work.new" ] && grep -z '/$' "$work.new" >"$work.nested" && ((++depth <= 10)); do
  if [ "$depth" = 1 ]; then git read-tree --index-output="$work.index" --reset "$tree"; fi
  cat "$work.nested" >>"$work.repos"
  sed -z "s|^|100644 $tree\t|; s|\$|.nightjar-placeholder|" "$work.nested" |
    GIT_INDEX_FILE="$work.index" git update-index -z --index-info
  GIT_INDEX_FILE="$work.index" untracked
done
show "$work.repos"
section
if [ -s "$work.new" ]; then sed -z -n "s|^|./|p; $most q" "$work.new" | describe; fi
section

# Ignored files that only one of the two indexes tracks.
ignored() { git ls-files -z -c -i --exclude-standard; }
ignored >"$work.ignored"
if [ -f "$own/index" ] && GIT_INDEX_FILE="$own/index" ignored >"$work.forced" 2>/dev/null &&
  { [ -s "$work.ignored" ] || [ -s "$work.forced" ]; }; then
  comm -z -23 "$work.ignored" <(sort -zu "$work.forced")
  section
  comm -z -13 "$work.ignored" <(sort -zu "$work.forced") | sed -z 's|^|./|' | describe
else
  section
fi
section

if [ -f .gitmodules ]; then
  git ls-files -z -s | sed -z -n 's/^160000 [^\t]*\t//p' | while IFS= read -r -d '' path; do
    if [ -d "./$path" ] && [ ! -e "./$path/.git" ] && [ -n "$(ls -A "./$path")" ]; then printf '%s/\0' "$path"; fi
  done
fi
section
