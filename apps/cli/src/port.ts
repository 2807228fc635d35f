import { once } from "node:events";
import { createServer } from "node:net";
import type { Settings } from "./settings.ts";

/** Comes before all else, so that a second start by mistake changes nothing under the first. */
export async function checkPort({ host, port }: Settings): Promise<void> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, host), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    if (code === "EADDRINUSE") {
      throw new Error(
        `Port ${port} is taken on ${host}. If Nightjar is not already running, set NIGHTJAR_PORT to another.`,
      );
    }
    if (code === "EACCES")
      throw new Error(`This user may not listen on port ${port}. Set NIGHTJAR_PORT to another.`);
    throw new Error(`Cannot listen on ${host} (${code}). NIGHTJAR_HOST must be an address of this machine.`);
  });
  await once(server.close(), "close");
}
