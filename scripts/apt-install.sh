#!/bin/sh
# Installs Debian packages for their programs alone: no service starts, and Postgres makes no cluster.
set -eu
umask 022
export DEBIAN_FRONTEND=noninteractive PATH="$PATH:/usr/sbin:/sbin"

policy=/usr/sbin/policy-rc.d
no_cluster=/etc/postgresql-common/createcluster.d/nightjar.conf
mark="# Nightjar removes this file when its install ends."

# By the mark, so that an admin's own policy stays and one left by a killed run goes.
trap 'if grep -qsF "$mark" "$policy"; then rm "$policy"; fi; rm -f "$no_cluster"' EXIT
trap 'exit 1' HUP INT TERM

if [ ! -e "$policy" ]; then
  printf '#!/bin/sh\n%s\nexit 101\n' "$mark" >"$policy"
  chmod 755 "$policy"
fi
case " $* " in *" postgresql "*)
  mkdir -p "${no_cluster%/*}"
  echo "create_main_cluster = false" >"$no_cluster"
  ;;
esac

# One unreachable source fails the update, though the others may have all that is needed.
apt-get update || true
apt-get install --yes --no-install-recommends --no-remove -o DPkg::Lock::Timeout=300 "$@"
