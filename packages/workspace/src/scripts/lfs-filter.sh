# Git's filter for LFS files, so that a sandbox needs no git-lfs. It keeps content where git-lfs would.
# Arguments: "clean" or "smudge", and the folder for content.
set -euo pipefail
LC_ALL=C
most=1024 store=$2
place() { object="$store/objects/${1:0:2}/${1:2:2}/$1"; }

if IFS= read -r -d '' -n "$most" start; then
  whole() { printf %s "$start" && if [ "${#start}" -lt "$most" ]; then printf '\0'; fi && cat; }
else
  whole() { printf %s "$start"; }
  if [ "$1" = smudge ] && [[ $start =~ ^version\ [^[:space:]]+.oid\ sha256:([0-9a-f]{64}).size\ [0-9]+.$ ]]; then
    place "${BASH_REMATCH[1]}"
    if [ -f "$object" ]; then exec cat "$object"; fi
  fi
  # A pointer whose content is not here stays one, both ways.
  if [[ -z $start || $start == "version https://"*"oid sha256:"* ]]; then whole && exit; fi
fi
if [ "$1" = smudge ]; then whole && exit; fi

mkdir -p "$store/tmp"
copy=$(mktemp "$store/tmp/XXXXXXXX")
trap 'rm -f "$copy"' EXIT
sum=$(whole | tee "$copy" | sha256sum)
place "${sum%% *}"
mkdir -p "${object%/*}"
mv -f "$copy" "$object"
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "${sum%% *}" "$(stat -c %s "$object")"
