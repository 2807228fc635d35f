import { createHmac } from "node:crypto";
import { type AuditedRequest, auditedRequest, type Store, type TargetRow } from "@nightjar/store";
import type { FastifyRequest } from "fastify";
import { actorOf } from "../../../auth/caller.ts";
import { accessOf } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import { entryFor, readNamed } from "./audit-entry.ts";

/** Their entries come from the task's log. A route that is missing here is recorded too often, never too seldom. */
const IN_THE_LOG = [
  ...["createTask", "createBestOf", "rehearse", "updateTask", "sendMessage", "sendReview", "updateFromBase"],
  ...["cancelTask", "compactTask", "retryTask", "rewindTask", "forkTask", "deliverTask", "decideApproval"],
  ...["decideMany", "receiveWebhook", "receiveSlack", "createUpload", "deleteUpload"],
  ...["openTerminal", "handBackTerminal"],
];
const STORES_NOTHING = /^(test|preview|propose|read)[A-Z]/;
const UNRECORDED =
  "The change was made, but the audit log could not record it. The service's log has the entry.";

interface Pending extends AuditedRequest {
  before: TargetRow | null;
}

function changesNothing({ method, body }: FastifyRequest): boolean {
  if (method === "PATCH") return Object.keys(body ?? {}).length === 0;
  return method === "GET" || method === "HEAD";
}

function needsEntry({ method, routeOptions: { config, schema } }: FastifyRequest): boolean {
  const operationId = schema?.operationId ?? "";
  return (
    accessOf(method, config) !== "read" &&
    !IN_THE_LOG.includes(operationId) &&
    !STORES_NOTHING.test(operationId)
  );
}

/** A replay has the same key and gets the same reply. Once the key has expired, it makes something else. */
function requestKey(store: Store, request: FastifyRequest, payload: unknown): string | undefined {
  const { caller, headers, routeOptions, params } = request;
  const key = headers["idempotency-key"];
  if (key === undefined || !routeOptions.schema?.headers) return undefined;
  return createHmac("sha256", store.secrets.deriveKey("audit"))
    .update(JSON.stringify([caller?.me.id ?? caller?.tokenId, routeOptions.url, params, key, payload]))
    .digest("hex");
}

/** Records each change that a route makes. Fastify gives these hooks to the routes registered before them too. */
export function auditHook(app: App, { store }: Services): void {
  const pending = new WeakMap<FastifyRequest, Pending>();

  app.addHook("preHandler", (request, _reply, done) => {
    if (changesNothing(request)) return done();
    const { caller } = request;
    const audited: Pending = {
      caller: caller && { actor: actorOf(caller), tokenId: caller.tokenId },
      isRecorded: !needsEntry(request),
      before: null,
    };
    pending.set(request, audited);
    auditedRequest.run(audited, done);
  });

  app.addHook("preHandler", async (request) => {
    const audited = pending.get(request);
    if (audited && !audited.isRecorded) audited.before = await readNamed(store, request);
  });

  app.addHook("onSend", async (request, reply, payload) => {
    const audited = pending.get(request);
    pending.delete(request);
    if (!audited || audited.isRecorded || reply.statusCode >= 400) return;
    const isJson = typeof payload === "string" && String(reply.getHeader("content-type")).includes("json");
    let entry: object = { action: request.routeOptions.schema?.operationId, actor: audited.caller?.actor };
    try {
      const described = await entryFor(
        store,
        request,
        audited.before,
        isJson ? JSON.parse(payload) : undefined,
      );
      entry = described;
      await auditedRequest.run(audited, () =>
        store.audit.record({ ...described, requestKey: requestKey(store, request, payload) }),
      );
    } catch (err) {
      request.log.error({ err, entry }, "could not write an audit entry");
      throw new ProblemError(500, UNRECORDED);
    }
  });
}
