import { Problem } from "@nightjar/protocol";
import type { RouteShorthandOptions } from "fastify";
import { z } from "zod";
import { sendProblem } from "../plugins/app/errors.ts";
import { ProblemError } from "../problem.ts";
import { readiness } from "../readiness.ts";
import type { App, Services } from "../services.ts";
import { PROBLEMS, problemOf } from "./api/schemas.ts";

const NOT_READY = problemOf("No task could run now.", Problem.extend({ problems: z.array(z.string()) }));

function check(operationId: string, summary: string, others: object = {}): RouteShorthandOptions {
  const response = { 200: z.object({ ok: z.literal(true) }), ...others, ...PROBLEMS };
  return {
    config: { access: "health" },
    schema: { operationId, summary, tags: ["service"], security: [], response },
  };
}

export function healthRoutes(app: App, { store }: Services): void {
  app.get("/healthz", check("health", "Answer while the process runs"), async () => ({ ok: true as const }));

  app.get(
    "/readyz",
    check("readiness", "Answer 200 when a task could run now, else 503", { 503: NOT_READY }),
    async (_request, reply) => {
      const { problems } = await readiness(store);
      if (problems.length === 0) return { ok: true as const };
      sendProblem(reply, new ProblemError(503, problems.join(" ")), { problems });
      return reply;
    },
  );
}
