import { randomInt } from "node:crypto";
import getPort, { portNumbers } from "get-port";

/** Below the range of outgoing connections, one of which could take the port during a restart. */
export function freePort(): Promise<number> {
  const first = randomInt(10_000, 30_000);
  return getPort({ host: "127.0.0.1", port: portNumbers(first, first + 100) });
}
