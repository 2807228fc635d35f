# Fetches the submodules, each at the commit that the repo pins. Exits with 1 when a download has failed.
failed=0

# Arguments: a URL, and that of the repo which names it. Only HTTP and HTTPS leave a sandbox.
web_url() {
  local host path
  if [[ $1 =~ ^(ssh|git|git\+ssh|ssh\+git)://([^/@]*@)?(\[[^/]*\]|[^/:]+)(:[0-9]*)?/(.*)$ ]]; then
    host=${BASH_REMATCH[3]} path=${BASH_REMATCH[5]}
  elif [[ $1 != *://* && $1 =~ ^([^/@]*@)?(\[[^/]*\]|[^/:]+):/?([^:].*)$ ]]; then
    host=${BASH_REMATCH[2]} path=${BASH_REMATCH[3]}
  else
    printf '%s' "$1"
    return
  fi
  # On the repo's own host, its URL shows the scheme and the port.
  if [[ $2 =~ ^(https?://"$host"(:[0-9]+)?)/ ]]; then
    printf '%s/%s' "${BASH_REMATCH[1]}" "$path"
  else
    printf 'https://%s/%s' "$host" "$path"
  fi
}

name_of() {
  local record
  while IFS= read -r -d '' record; do
    if [ "${record#*$'\n'}" = "$1" ]; then
      record=${record%%$'\n'*}
      printf '%s' "${record%.path}"
      return
    fi
  done < <(git config -z --file .gitmodules --get-regexp '^submodule\..*\.path$')
}

# Arguments: the URL of the repo in this folder, the folder's path for messages, then submodules' paths.
fetch_all() {
  local parent=$1 prefix=$2 here=$PWD path name url nested
  shift 2
  for path in "$@"; do
    cd "$here" || exit
    name=$(name_of "$path")
    if [ -z "$name" ] || [ "$(git config --file .gitmodules "$name.update")" = none ]; then continue; fi
    git -c "remote.origin.url=$parent" --literal-pathspecs submodule --quiet init -- "$path"
    url=$(web_url "$(git config "$name.url")" "$parent")
    if [[ ! $url =~ ^https?:// ]]; then
      git config --remove-section "$name" 2>/dev/null
      echo "The submodule $prefix$path stays empty: a sandbox reaches only HTTP and HTTPS URLs, and no paths."
      continue
    fi
    git config "$name.url" "$url"
    echo "Fetching the submodule $prefix$path"
    if ! git --literal-pathspecs submodule --quiet update --checkout -- "$path" || [ ! -e "./$path/.git" ]; then
      echo "The submodule $prefix$path could not be fetched. Check that its host is allowed, and that a private one has a secret attached to that host: the repo's own credential is not used."
      # Git leaves a clone that lacks the pinned commit on another one, which would pass for a moved pointer.
      git --literal-pathspecs submodule --quiet deinit --force -- "$path" >/dev/null 2>&1
      failed=1
      continue
    fi
    cd "./$path" || exit
    # What the remote is known to have, beside its branches.
    { echo "update refs/pinned/base HEAD"; git for-each-ref --format='update refs/pinned/%(refname) %(objectname)' refs/tags; } |
      git update-ref --stdin
    mapfile -d '' nested < <(git ls-files -z -s | sed -z -n 's/^160000 [^\t]*\t//p')
    fetch_all "$url" "$prefix$path/" "${nested[@]}"
  done
}
