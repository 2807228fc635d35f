import type { SignInRequest } from "@nightjar/protocol";
import type { FastifyReply, FastifyRequest } from "fastify";
import { ProblemError } from "../problem.ts";
import type { App } from "../services.ts";

const WINDOW_MS = 5 * 60_000;
const FAILURES_PER_EMAIL = 10;
const FAILURES_PER_ADDRESS = 50;

type Limited = <Result>(reply: FastifyReply, signIn: () => Promise<Result>) => Promise<Result>;

/** A change of password names no email, and its guesses count against the caller's own. */
function emailOf({ body, caller }: FastifyRequest): string {
  return (body as Partial<SignInRequest>).email ?? caller.me.email ?? "";
}

/** Counts by the caller's address, so that a stranger elsewhere cannot lock an account. */
export function signInLimiter(app: App): Limited {
  const counters = [
    app.createRateLimit({
      max: FAILURES_PER_EMAIL,
      timeWindow: WINDOW_MS,
      keyGenerator: (request) => `${request.ip} ${emailOf(request).toLowerCase()}`,
    }),
    app.createRateLimit({ max: FAILURES_PER_ADDRESS, timeWindow: WINDOW_MS }),
  ];
  // Counted first and given back on success, so that attempts made at once cannot all slip through.
  return async (reply, signIn) => {
    for (const count of counters) {
      const limit = await count(reply.request);
      if (limit.isAllowed || !limit.isExceeded) continue;
      reply.header("retry-after", limit.ttlInSeconds);
      throw new ProblemError(429, `Too many failed sign-ins. Try again in ${limit.ttlInSeconds} seconds.`);
    }
    const result = await signIn();
    for (const count of counters) await count(reply.request, { refund: true });
    return result;
  };
}
