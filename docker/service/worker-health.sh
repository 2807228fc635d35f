#!/bin/sh
# A worker listens on no port. It is healthy while it reports to the database, which it does every few seconds.
set -eu
. /opt/nightjar/service/settings.sh
exec node --input-type=module - "$(cat /tmp/worker-name)" <<'END'
import { queryOnce } from "/opt/nightjar/packages/postgres/src/query.js";

const alive = await queryOnce(
  process.env.NIGHTJAR_DATABASE_URL,
  `SELECT hostname FROM workers WHERE "seenAt" > now() - interval '15 seconds'`,
);
process.exitCode = alive.some(({ hostname }) => hostname === process.argv[2]) ? 0 : 1;
END
