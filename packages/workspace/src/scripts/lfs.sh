# Arguments: "lacking" or "read", with ids of LFS objects as input, or "write", with what "read" prints.
place() { object="$GIT_DIR/lfs/objects/${1:0:2}/${1:2:2}/$1"; }
if [ "$1" = write ]; then
  while read -r oid bytes; do
    place "$oid"
    mkdir -p "${object%/*}"
    head -c "$bytes" >"$object.part"
    [ "$(stat -c %s "$object.part")" = "$bytes" ]
    mv "$object.part" "$object"
  done
  exit
fi
while IFS= read -r -d '' oid; do
  place "$oid"
  if [ "$1" = lacking ] && [ ! -f "$object" ]; then printf '%s\0' "$oid"; fi
  if [ "$1" = read ] && [ -f "$object" ]; then echo "$oid $(stat -c %s "$object")" && cat "$object"; fi
done
