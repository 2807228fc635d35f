import type { AddressInfo } from "node:net";
import { StartupError } from "@nightjar/store";
import { buildApp } from "./app.ts";
import { listeningUrl } from "./auth/addresses.ts";
import { firstAdminToken } from "./auth/tokens.ts";
import type { ApiOptions, App } from "./services.ts";

export type { ApiOptions } from "./services.ts";

/** How long requests in flight may go on once the API is told to stop. */
const STOP_GRACE_MS = 3000;

export interface RunningApi {
  /** Where it listens, which is not always the public URL. */
  url: string;
  /** Null once there is an admin. */
  firstAdminLink: string | null;
  /** Leaves the store open. */
  stop(): Promise<void>;
}

function listenFailure(cause: NodeJS.ErrnoException, host: string, port: number): StartupError {
  const advice: Record<string, string> = {
    EADDRINUSE: `Port ${port} on ${host} is already in use. Stop the program that has it, or set NIGHTJAR_PORT to another.`,
    EACCES: `This user may not listen on port ${port}. Set NIGHTJAR_PORT to 1024 or higher.`,
  };
  const general = `Cannot listen on ${host} (${cause.code}). Set NIGHTJAR_HOST to an address of this machine.`;
  return new StartupError(advice[cause.code ?? ""] ?? general, { cause });
}

async function stop(app: App): Promise<void> {
  const deadline = setTimeout(() => app.server.closeAllConnections(), STOP_GRACE_MS);
  await app.close();
  clearTimeout(deadline);
}

export async function startApi(options: ApiOptions): Promise<RunningApi> {
  const { settings, store } = options;
  const { host, port } = settings;
  const needsFirstAdmin = await store.accounts.needsFirstAdmin();
  const app = await buildApp(options);
  await app.listen({ host, port }).catch(async (error: NodeJS.ErrnoException) => {
    await app.close();
    throw listenFailure(error, host, port);
  });
  const url = listeningUrl(host, (app.server.address() as AddressInfo).port);
  const link = new URL(`/welcome#token=${firstAdminToken(store)}`, settings.publicUrl ?? url);
  return { url, firstAdminLink: needsFirstAdmin ? link.href : null, stop: () => stop(app) };
}
