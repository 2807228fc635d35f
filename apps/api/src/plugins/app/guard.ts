import type { FastifyReply, FastifyRequest } from "fastify";
import { hostRefusal, originRefusal } from "../../auth/addresses.ts";
import { type Caller, requireAdmin } from "../../auth/authenticator.ts";
import { bearerToken } from "../../auth/tokens.ts";
import type { App, Services } from "../../services.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A route that says nothing needs a session or token. `health` is also spared the Host check. */
    access?: "health" | "public" | "admin";
  }
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
}

export const PUBLIC = { access: "public" } as const;
export const ADMIN = { access: "admin" } as const;

/** Runs before the body is read, and for unknown paths too. */
export function guard(app: App, { settings, authenticator }: Services): void {
  app.decorateRequest("caller");
  app.addHook("onRequest", async (request: FastifyRequest, reply: FastifyReply) => {
    const { headers, method } = request;
    const { access } = request.routeOptions.config;
    reply.header("cache-control", "no-store");
    if (access === "health") return;
    const refusal = hostRefusal(headers, settings) ?? originRefusal(headers, settings);
    if (refusal) throw refusal;
    if (access === "public") return;
    request.caller = await authenticator.identify({
      token: bearerToken(headers.authorization),
      headers,
      needsOrigin: method !== "GET" && method !== "HEAD",
      setCookies: (cookies) => reply.header("set-cookie", cookies),
    });
    if (access === "admin") requireAdmin(request.caller, "change models and repos");
  });
}
