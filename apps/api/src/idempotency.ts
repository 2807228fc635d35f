import { createHmac, hash } from "node:crypto";
import type { IdempotentRequest, Parts, RecordedReply, Store } from "@nightjar/store";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";

export const IdempotencyHeaders = z.looseObject({
  "idempotency-key": z
    .string()
    .regex(/^[ -~]{1,255}$/, "must be 1 to 255 printable ASCII characters")
    .optional(),
});

export interface Creation<Checked> {
  status: number;
  /** Slow work that stores nothing, such as trying a model. */
  check?(): Promise<Checked>;
  /** Must write through `makers` alone, and be quick: it runs inside a transaction. */
  make(makers: Parts, checked: Checked): Promise<object>;
}

/** The hashes are keyed because a body can hold a secret. Parsing has put its fields in a fixed order. */
function identify(store: Store, request: FastifyRequest): IdempotentRequest | null {
  const key = request.headers["idempotency-key"];
  if (key === undefined) return null;
  const digest = (value: unknown): string =>
    createHmac("sha256", store.secrets.deriveKey("idempotency")).update(JSON.stringify(value)).digest("hex");
  const { caller, routeOptions, params, query, body } = request;
  return {
    id: digest([caller.me.id ?? caller.tokenId, routeOptions.url, params, key]),
    requestHash: digest(Buffer.isBuffer(body) ? [query, hash("sha256", body)] : (body ?? {})),
  };
}

async function replyTo<Checked>(
  store: Store,
  request: IdempotentRequest | null,
  { status, check, make }: Creation<Checked>,
): Promise<RecordedReply> {
  const earlier = request && (await store.idempotency.find(request));
  if (earlier) return earlier;
  const checked = (await check?.()) as Checked;
  const run = async (makers: Parts): Promise<RecordedReply> => ({
    status,
    body: JSON.stringify(await make(makers, checked)),
  });
  return request ? store.idempotency.once(request, run) : run(store);
}

/** Makes something and replies with it, at most once for each Idempotency-Key. */
export async function createOnce<Checked>(
  store: Store,
  reply: FastifyReply,
  creation: Creation<Checked>,
): Promise<never> {
  const { status, body } = await replyTo(store, identify(store, reply.request), creation);
  return reply.code(status).send(JSON.parse(body)) as never;
}
