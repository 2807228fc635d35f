import type { Store } from "@nightjar/store";
import type { FastifyReply, FastifyRequest } from "fastify";

const OWNER = "a reply's secret";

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
