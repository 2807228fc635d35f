#!/bin/sh
# Starts one of any number of workers that share the volume at /data.
set -eu
socket=/var/run/docker.sock

# The socket's group differs from machine to machine, and only root can join a group.
if [ "$(id -u)" = 0 ]; then
  if [ ! -S "$socket" ]; then
    echo "$socket is not a Docker engine's socket. Set DOCKER_SOCKET to the path of one." >&2
    exit 1
  fi
  HOME=/home/nightjar exec setpriv --reuid nightjar --regid nightjar --groups "$(stat -c %g "$socket")" "$0"
fi

# A container's hostname changes with each upgrade, and its sandboxes' disks would be left behind. So it takes the
# first number that no running worker holds, and with that the name, caches and disks of the last one that did.
number=1
until exec 9>"/data/worker-$number.lock" && flock --nonblock 9; do
  number=$((number + 1))
done
export NIGHTJAR_WORKER_NAME="worker-$number" NIGHTJAR_DATA_DIR="/data/worker-$number"
echo "$NIGHTJAR_WORKER_NAME" >/tmp/worker-name
exec nightjar worker
