# Argument: a tree. Prints the folders in which git would take no file: they are ignored, and hold none of the tree's.
index_tree "$1"
git ls-files -z -o -i --directory --exclude-standard | sed -z -n 's|^\(.*\)/$|./\1|p' |
  { git check-ignore -z --stdin || [ "$?" = 1 ]; }
