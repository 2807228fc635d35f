# Arguments: the tree to make deltas against, if any, "keep" to store the pack here too, then revisions.
# Prints a pack.
against=$1 keep=$2
shift 2
pack() {
  { [ -z "$against" ] || echo "-$against"; git rev-list --objects --missing=allow-any "$@" --; } |
    git pack-objects --quiet --stdout --delta-base-offset
}
if [ "$keep" != keep ]; then pack "$@"; exit; fi
# The agent's commits are copied here, since it may delete or prune its own.
GIT_ALTERNATE_OBJECT_DIRECTORIES="$own/objects" pack "$@" | tee "$GIT_DIR/outgoing"
git index-pack --stdin --fix-thin <"$GIT_DIR/outgoing" >/dev/null
rm "$GIT_DIR/outgoing"
