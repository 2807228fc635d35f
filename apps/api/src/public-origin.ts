import type { AddressInfo } from "node:net";
import { listeningUrl } from "./auth/addresses.ts";
import type { App, Services } from "./services.ts";

/** Never from the Host header, since it goes into links that are sent to others. */
export function publicOrigin(app: App, { publicUrl, host }: Services["settings"]): string {
  return publicUrl ?? listeningUrl(host, (app.server.address() as AddressInfo).port);
}
