# Input: paths. Removes them, and the folders that this empties.
sed -z 's|^|./|' >"$GIT_DIR/remove"
xargs -0 -r rm -rf <"$GIT_DIR/remove"
xargs -0 -r dirname -z <"$GIT_DIR/remove" | sort -zru | xargs -0 -r rmdir -p 2>/dev/null || true
