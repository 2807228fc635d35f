import type { Database } from "./database.ts";
import type { LogWriter } from "./log/log-writer.ts";
import type { Secrets } from "./secrets.ts";
import type { Tasks } from "./tasks.ts";

/** What the store's parts are built on. For a request with an Idempotency-Key, `db` is its transaction. */
export interface Basics {
  db: Database;
  secrets: Secrets;
  writer: LogWriter;
  tasks: Tasks;
}
