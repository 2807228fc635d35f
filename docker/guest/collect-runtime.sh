# Usage: collect-runtime.sh FOLDER NODE RIPGREP
# Gathers Node with every library that it loads, glibc and its loader included, so that it needs nothing of an image.
set -eu
mkdir -p "$1"
# Not called "node", so that a command's `pkill -f node` spares the guest.
cp -L "$2" "$1/program"
cp -L "$3" "$1/rg"
# On Arch and others, the loader's line has a path on each side of its arrow.
ldd "$(readlink -f "$2")" | sed -n 's|.* => ||; s|^[^/]*\(/.*\) (0x[0-9a-f]*)$|\1|p' | while read -r library; do
  case "${library##*/}" in
    ld-* | ld.so* | ld64.so*) cp -L "$library" "$1/loader" ;;
    *) cp -L "$library" "$1/" ;;
  esac
done
chmod 0755 "$1" "$1/loader" "$1"/*
