#!/bin/sh
# Puts a random value in each volume under /secrets that has none. Postgres and Redis read theirs as other users.
set -eu
umask 022
for folder in /secrets/*; do
  [ -s "$folder/value" ] && continue
  node -p 'crypto.randomBytes(32).toString("hex")' >"$folder/draft"
  sync "$folder/draft"
  mv "$folder/draft" "$folder/value"
  sync "$folder"
  echo "Made $folder/value"
done
