# Arguments: the tree to make deltas against, "keep" to store the pack here too, then revisions.
# Prints a pack.
against=$1 keep=$2
shift 2
pack() {
  { echo "-$against"; git rev-list --objects "$@" --; } | git pack-objects --quiet --stdout --delta-base-offset
}
if [ "$keep" != keep ]; then pack "$@"; exit; fi
# The agent's commits are copied here, since it may delete or prune its own.
GIT_ALTERNATE_OBJECT_DIRECTORIES="$own/objects" pack "$@" | tee "$GIT_DIR/outgoing"
git index-pack --stdin --fix-thin <"$GIT_DIR/outgoing" >/dev/null
rm "$GIT_DIR/outgoing"
