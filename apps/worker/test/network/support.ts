import type { Server } from "node:net";
import { listen } from "@nightjar/testing/network";
import { onTestFinished } from "vitest";
import type { Machine } from "../../src/registries/machine.ts";

/** One that has only these files and variables. */
export function machineWith(files: Record<string, string>, env: Machine["env"] = {}): Machine {
  return {
    env: { HOME: "/home/worker", ...env },
    nodePrefixes: ["/usr"],
    async read(path) {
      const text = files[path.replace("/home/worker", "~")];
      if (text === undefined) throw new Error(`There is no ${path}.`);
      return Buffer.from(text);
    },
  };
}

export async function portOf(server: Server) {
  const listening = await listen(server);
  onTestFinished(listening[Symbol.dispose]);
  return listening.port;
}
