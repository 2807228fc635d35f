# Input: paths.
# Prints two sections: those that are ignored, and those of them that the agent's index tracks all the same.
git check-ignore -z --no-index --stdin >"$GIT_DIR/ignored" || [ "$?" = 1 ]
mapfile -d '' paths <"$GIT_DIR/ignored"
for path in "${paths[@]}"; do printf '%s\0' "$path"; done
section
if [ "${#paths[@]}" != 0 ] && [ -f "$own/index" ]; then
  GIT_INDEX_FILE="$own/index" git --literal-pathspecs ls-files -z -- "${paths[@]}" 2>/dev/null || true
fi
section
