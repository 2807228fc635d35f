#!/bin/sh
# The image's `nightjar` command.
set -eu
. /opt/nightjar/service/settings.sh
exec node /opt/nightjar/apps/cli/src/main.js "$@"
