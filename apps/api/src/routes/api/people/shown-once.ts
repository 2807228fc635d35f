import type { AddressInfo } from "node:net";
import type { Store } from "@nightjar/store";
import type { FastifyReply, FastifyRequest } from "fastify";
import { listeningUrl } from "../../../auth/addresses.ts";
import type { App, Services } from "../../../services.ts";

const OWNER = "a reply's secret";

/** Never from the Host header, since it goes into links that are sent to others. */
export function publicOrigin(app: App, { publicUrl, host }: Services["settings"]): string {
  return publicUrl ?? listeningUrl(host, (app.server.address() as AddressInfo).port);
}

interface ShownOnce<Field extends string> {
  /** For what `make` returns. */
  seal(made: Record<Field, string>): object;
  /** For the route's `preSerialization`. */
  open(request: FastifyRequest, reply: FastifyReply, payload: unknown): Promise<unknown>;
}

/** `createOnce` keeps a reply for a day, to repeat it. The field that holds a secret is kept sealed. */
export function shownOnce<Field extends string>({ secrets }: Store, field: Field): ShownOnce<Field> {
  return {
    seal: (made) => ({ ...made, [field]: secrets.seal(made[field], OWNER) }),
    async open(_request, reply, payload) {
      const made = payload as Record<Field, string>;
      return reply.statusCode === 201 ? { ...made, [field]: secrets.open(made[field], OWNER) } : payload;
    },
  };
}
