import { z } from "zod";
import { sendProblem } from "../plugins/app/errors.ts";
import { ProblemError } from "../problem.ts";
import { readiness } from "../readiness.ts";
import type { App, Services } from "../services.ts";

const OPTIONS = {
  config: { access: "health" },
  schema: { hide: true, response: { 200: z.object({ ok: z.literal(true) }) } },
} as const;

export function healthRoutes(app: App, { store }: Services): void {
  app.get("/healthz", OPTIONS, async () => ({ ok: true as const }));

  app.get("/readyz", OPTIONS, async (_request, reply) => {
    const { problems } = await readiness(store);
    if (problems.length === 0) return { ok: true as const };
    sendProblem(reply, new ProblemError(503, problems.join(" ")), { problems });
    return reply;
  });
}
