# Git distrusts the times of files that were written in the same second as its index, and hashes them again.
git update-index -q --ignore-submodules --refresh --force-write-index >/dev/null 2>&1 || true
