# Input: an index, which takes the place of the private one.
cat >"$GIT_DIR/index.new"
mv "$GIT_DIR/index.new" "$GIT_DIR/index"
