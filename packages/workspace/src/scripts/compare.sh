# Arguments: the tree that the index holds, and another.
# Prints three sections: how they differ, untracked or ignored files in the way, and objects that the second lacks.
git diff-tree -r -z --raw "$1" "$2"
section
git diff-tree -r -z --name-only --diff-filter=A "$1" "$2" | while IFS= read -r -d '' path; do
  # A file can also be in the way of a folder.
  while [[ $path == */* && ! -e ./$path && ! -L ./$path ]]; do
    path=${path%/*}
    if [ -d "./$path" ] && [ ! -L "./$path" ]; then continue 2; fi
  done
  if [ -e "./$path" ] || [ -L "./$path" ]; then printf ':(literal)%s\0' "$path"; fi
done | xargs -0 -r git ls-files -z -o --
section
git rev-list --objects --no-object-names --missing=print "$2" | sed -n 's/^?//p' | tr '\n' '\0'
section
