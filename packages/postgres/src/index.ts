export { hasCluster } from "./cluster.ts";
export { dumpDatabase, isDatabaseEmpty, restoreDatabase } from "./dump.ts";
export { PostgresError } from "./errors.ts";
export { queryOnce } from "./query.ts";
export { type Postgres, type PostgresOptions, startPostgres } from "./server.ts";
