import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { stopping, tell } from "./processes.js";

const RETRY_MS = 100;
const SILENT_TRIES = 20;

/**
 * Keeps two bootstraps from changing one folder at once. The lock is a socket in Linux's abstract
 * namespace, which ends with its process however that ends. Other systems go without.
 * @param {string} folder
 * @param {() => Promise<void>} work
 * @returns {Promise<void>}
 */
export async function withLock(folder, work) {
  if (process.platform !== "linux") return work();
  const address = `\0nightjar-set-up-${createHash("sha256").update(folder).digest("hex")}`;
  const lock = createServer((socket) => socket.destroy());
  for (let tries = 1; !lock.listening; tries++) {
    await once(lock.listen(address), "listening").catch((/** @type {NodeJS.ErrnoException} */ error) => {
      if (error.code !== "EADDRINUSE") throw error;
      if (tries === SILENT_TRIES) tell(`Waiting for another set-up in ${folder}...`);
      return sleep(RETRY_MS, undefined, { signal: stopping });
    });
  }
  try {
    await work();
  } finally {
    lock.close();
  }
}
