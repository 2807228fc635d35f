# Argument: a tree.
# Prints the folders in which git would take no file: they are ignored, and neither the tree nor the agent's index
# has a file there.
work="$GIT_DIR/ignored"
only_ignored() { git check-ignore -z --stdin "$@" || [ "$?" = 1 ]; }
index_tree "$1"
git ls-files -z -o -i --directory --exclude-standard | sed -z -n 's|^\(.*\)/$|./\1|p' | only_ignored --no-index >"$work"
{ [ -f "$own/index" ] && GIT_INDEX_FILE="$own/index" only_ignored <"$work" 2>/dev/null; } || cat "$work"
