import type { RouteShorthandOptions } from "fastify";
import { z } from "zod";
import { sendProblem } from "../plugins/app/errors.ts";
import { ProblemError } from "../problem.ts";
import { readiness } from "../readiness.ts";
import type { App, Services } from "../services.ts";
import { REFUSAL } from "./api/schemas.ts";

function check(operationId: string, summary: string): RouteShorthandOptions {
  const response = { 200: z.object({ ok: z.literal(true) }), default: REFUSAL };
  return {
    config: { access: "health" },
    schema: { operationId, summary, tags: ["service"], security: [], response },
  };
}

export function healthRoutes(app: App, { store }: Services): void {
  app.get("/healthz", check("health", "Answer while the process runs"), async () => ({ ok: true as const }));

  app.get(
    "/readyz",
    check("readiness", "Answer 200 when a task could run now, else 503"),
    async (_request, reply) => {
      const { problems } = await readiness(store);
      if (problems.length === 0) return { ok: true as const };
      sendProblem(reply, new ProblemError(503, problems.join(" ")), { problems });
      return reply;
    },
  );
}
